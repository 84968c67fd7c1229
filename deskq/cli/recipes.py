"""`deskq recipes`."""

from typing import Annotated

import typer

from deskq import Recipe
from deskq.cli.connect import connect
from deskq.cli.output import AsJson, one_line, out, plain, print_fields, print_json, print_list

app = typer.Typer()

Id = Annotated[str, typer.Argument(metavar="RECIPE")]


@app.callback(invoke_without_command=True)
def recipes(context: typer.Context, as_json: AsJson = False) -> None:
    """List what replay has learned."""
    if not context.invoked_subcommand:
        print_list(
            connect().recipes(),
            as_json,
            {
                "recipe": lambda recipe: recipe.id,
                "state": _state,
                "screen": lambda recipe: recipe.screen,
                "last used": lambda recipe: recipe.used_at.date(),
                "template": lambda recipe: one_line(recipe.template),
            },
        )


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
