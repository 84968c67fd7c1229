"""`deskq recipes`."""

from typing import Annotated

import typer

from deskq import Recipe
from deskq.cli.connect import connect
from deskq.cli.output import AsJson, one_line, out, plain, print_fields, print_json, print_table
from deskq_schemas.base import Page

app = typer.Typer()

Id = Annotated[str, typer.Argument(metavar="RECIPE")]


@app.callback(invoke_without_command=True)
def recipes(context: typer.Context, as_json: AsJson = False) -> None:
    """List what replay has learned."""
    if context.invoked_subcommand:
        return
    found = connect().recipes()
    if as_json:
        print_json(Page[Recipe](items=found))
        return
    rows = [(r.id, _state(r), r.screen, r.used_at.date(), one_line(r.template)) for r in found]
    print_table(("recipe", "state", "screen", "last used", "template"), rows)


@app.command()
def show(recipe_id: Id, as_json: AsJson = False) -> None:
    """Show a recipe's steps."""
    recipe = connect().get_recipe(recipe_id)
    if as_json:
        print_json(recipe)
        return
    print_fields(recipe=recipe.id, task=recipe.template, state=_state(recipe), note=recipe.problem)
    for number, step in enumerate(recipe.steps, 1):
        out.print(plain(f"{number:3} {step}"), soft_wrap=True)


@app.command()
def remove(recipe_id: Id) -> None:
    """Have the next rows learned from anew."""
    client = connect()
    client.remove_recipe(client.get_recipe(recipe_id).id)
    print(f"Removed {recipe_id}.")


def _state(recipe: Recipe) -> str:
    return f"{'ready' if recipe.ready else 'learning'}, from {recipe.rows} rows"
