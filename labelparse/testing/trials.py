"""What a check tries: the rows of its report, and the recipe for each case."""

from typing import NamedTuple

from labelparse.testing.generator.cases import Case, OneOrMore, build_case, known_names
from labelparse.testing.generator.sampler import DrawKey, Sampler
from labelparse.testing.generator.synthetic_labels import Sets, synthetic_label_sets
from labelparse.testing.generator.vocabulary import AnyLabels
from labelparse.testing.properties import MULTIPLE_PROPERTIES, PROPERTIES, Property, is_reorderable


class RowPlan(NamedTuple):
    """What a row of the report tests: one kind of reply, or one property over many kinds."""

    name: str
    property: Property
    kinds: tuple[str, ...]
    labels: AnyLabels
    sets: Sets
    multiple: bool


class CaseRecipe(NamedTuple):
    """All that it takes to build a case in any process. The case itself may hold labels that cannot be pickled."""

    row: int
    seed: int
    turn: int
    simplified: frozenset[DrawKey] = frozenset()

    def build(self, rows: list[RowPlan]) -> tuple[Case, list[DrawKey]]:
        """The case, and the draws of the sampler that made it."""
        name, _, kinds, labels, sets, multiple = rows[self.row]
        sampler = Sampler(f"{self.seed}/{name}/{self.turn}", self.simplified)
        if name == "linear-time":
            # Often a single fragment shows the fault, so all of them are taken in turn.
            labels = next(synthetic_label_sets(sampler, sets)) if labels is None else labels
            sampler = Sampler(sampler.seed, turn=self.turn)
        # With unusual labels, a few draws lead to no case. The case that put the row in the plan is used instead.
        case = build_case(sampler, kinds, labels, sets) or build_case(Sampler(""), kinds, labels, sets)
        assert case is not None
        return case._replace(multiple=multiple), sampler.draws


def plan(
    labels: AnyLabels, sets: Sets, only: OneOrMore | None, skip: OneOrMore, multiple: bool = False
) -> list[RowPlan]:
    """The rows that `only` and `skip` leave and that apply to the labels. Both name kinds or properties."""
    properties = MULTIPLE_PROPERTIES if multiple else PROPERTIES
    all_kinds = [kind for each in properties.values() if each.by_kind for kind in each.kinds]
    known = [*all_kinds, *properties]
    wanted = _with_kinds(known if only is None else known_names("only", only, known), properties)
    skipped = _with_kinds(known_names("skip", skip, known), properties)
    # A kind that is left out has no row, and the properties over many kinds leave it out too.
    left_out = skipped | (set(all_kinds) - wanted if wanted & set(all_kinds) else set())
    if not (sets != "options" if labels is None else is_reorderable(labels)):
        skipped.add("ignores-label-order")
    rows = []
    for name, each in properties.items():
        kinds = tuple(kind for kind in each.kinds if kind not in left_out)
        if each.by_kind:
            rows += [RowPlan(kind, each, (kind,), labels, sets, multiple) for kind in kinds if kind in wanted]
        elif name in wanted - skipped:
            own_sets = "classes" if name == "ignores-label-order" else sets
            rows.append(RowPlan(name, each, kinds, labels, own_sets, multiple))
    rows = [row for row in rows if build_case(Sampler(""), row.kinds, row.labels, row.sets)]
    if not rows:
        raise ValueError("nothing is left to check: the chosen kinds and properties do not apply to these labels")
    return rows


def _with_kinds(names: list[str], properties: dict[str, Property]) -> set[str]:
    """Add the kinds that a property such as `abstains` stands for."""
    groups = (properties[name] for name in names if name in properties)
    return {*names, *(kind for group in groups if group.by_kind for kind in group.kinds)}
