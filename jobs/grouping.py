"""Groups cases by the incident that they ended up in."""

from collections.abc import Collection, Sequence
from concurrent.futures import Executor

from afternote.errors import ServiceError
from jobs.case import Case
from sources.incidents import Incidents, Lineage


def group(
    cases: Sequence[Case], incidents: Incidents, forgotten: Collection[str], pool: Executor
) -> tuple[list[Case], list[Case]]:
    """Gives the groups, and the cases that were merged into a forgotten incident."""

    def trace(case: Case) -> Lineage:
        try:
            return incidents.lineage(case.incident_id)
        except ServiceError:
            # The incident is read again on its own path, where a failure is reported and stops no other.
            return Lineage((case.incident_id,), is_resolved=False)

    groups: dict[str, Case] = {}
    barred: list[Case] = []
    for case, lineage in zip(cases, pool.map(trace, cases), strict=True):
        if any(incident_id in forgotten for incident_id in lineage.ids):
            barred.append(case)
            continue
        *merged, final = lineage.ids
        into = groups.setdefault(final, Case(final, is_resolved=lineage.is_resolved))
        into.merged_ids.update(merged)
        into.threads |= case.threads
        into.roots += case.roots
        into.markers |= case.markers
        into.afresh |= case.afresh
    return list(groups.values()), barred
