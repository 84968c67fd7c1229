"""A recipe in words, for the people who are to trust it."""

from collections.abc import Iterator

from deskq_worker.agent.replay.elements.recipe import Recipe
from deskq_worker.agent.replay.elements.routes import Route
from deskq_worker.agent.replay.elements.rules import Rule
from deskq_worker.agent.replay.elements.stages import Setting, Stage
from deskq_worker.agent.replay.elements.targets import Target
from deskq_worker.agent.replay.elements.trace import KEYS
from deskq_worker.agent.replay.texts import LINE_PREFIX, in_words
from deskq_worker.agent.text import quoted

_LEFT = "is left to the model, or to a person"
_VERBS = {"select": "choose", "radio": "choose"}


def steps_of(recipe: Recipe) -> list[str]:
    """One for each stage. The routes follow each other."""
    steps = []
    for number, route in enumerate(recipe.routes):
        own = [_stage(route, position) for position in range(len(route.stages))]
        steps += [f"Or else, {own[0]}" if number else own[0], *own[1:]]
    return steps


def step_number(recipe: Recipe, route: Route, stage: int) -> int:
    earlier = recipe.routes[: recipe.routes.index(route)]
    return sum(len(each.stages) for each in earlier) + stage + 1


def problem_of(recipe: Recipe) -> str | None:
    """Why it saves less than one would hope."""
    if not recipe.routes:
        return "Rows have gone through different pages." if len(recipe.strays) > 3 else None
    return " ".join(dict.fromkeys(_problems(recipe.routes[-1]))) or None


def _problems(route: Route) -> Iterator[str]:
    for rule in (rule for stage in route.stages for rule in stage.rules):
        if len(rivals := {in_words(each) for each in rule.readings}) > 1:
            names = " and ".join(map(quoted, sorted(rivals)[-3:]))
            yield f"{names} cannot be told apart yet. One more row will, if they differ in it."
    if varying := sorted(column for column, values in route.unused.items() if len(values) > 1):
        names = ", ".join(column.removeprefix(LINE_PREFIX) for column in varying)
        yield f"No step was seen to use {names}, so a row with a new value there is checked."


def _stage(route: Route, number: int) -> str:
    stage = route.stages[number]
    parts = [*_settings(stage), *[f"some of the work {_LEFT}"] * stage.is_opaque]
    if stage.target:
        parts.append(_press(stage.target))
    else:
        answer = route.stages[number - 1].answer
        news = answer.news[:3] if answer else ()
        parts.append("expect " + (", ".join(quoted(in_words(n)) for n in news) or "that page"))
        parts += (f"read {name or 'the output'}" for name in route.output)
    lead = "for each line, " * (number in route.shape.loop)
    return f"{lead}at {stage.arrival.place}: {'; '.join(parts)}"


def _settings(stage: Stage) -> Iterator[str]:
    of_lines = [each for each in stage.settings if each.is_of_lines]
    for setting in stage.settings:
        if not setting.is_of_lines:
            yield from _with_opener([setting])
        elif setting is of_lines[0]:
            yield f"for each line, {', '.join(_with_opener(of_lines))}"


def _with_opener(settings: list[Setting]) -> Iterator[str]:
    if opener := settings[0].opener:
        yield f"{_press(opener)} if need be"
    yield from map(_setting, settings)


def _setting(setting: Setting) -> str:
    (role, label), rule = setting.slot.name, setting.rule
    label = label or f"the {role} number {setting.slot.nth + 1}"
    if rule.is_open:
        return f"{label} {_LEFT}"
    if role == "checkbox" and rule.readings:
        return f"{'tick' if rule.readings[0] != ('',) else 'untick'} {label}"
    return f"{_VERBS.get(role, 'set' if rule.branches else 'type')} {_text(rule)} in {label}"


def _press(target: Target) -> str:
    if target.label.is_open:
        return f"what is pressed {_LEFT}"
    if not target.clicks:
        return f"press Enter, for {_text(target.label)}"
    beside = [in_words(each) for each in sorted(target.beside, key=len, reverse=True)[:1]]
    verb = "pick" if target.role == "option" else "press"
    label = _text(target.label)
    return " beside ".join([f"{verb} {label.title() if target.role == KEYS else label}", *beside])


def _text(rule: Rule) -> str:
    if rule.readings:
        return in_words(max(rule.readings, key=len)) or "nothing"
    column, table = next(iter(rule.branches.items()))
    choices = ", ".join(f"{quoted(text)} for {quoted(v)}" for v, text in sorted(table.items()))
    return f"by {in_words(('', column, ''))} ({choices})"
