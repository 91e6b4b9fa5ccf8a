"""The transitions on a task's way to its base: what is asked for, and how that ends."""

from dataclasses import replace

from vibe_racer import secrets
from vibe_racer.tasks.state import Change, Delivery, LandingKind, State
from vibe_racer.text import printable


def attended(state: State, is_attended: bool) -> State:
    return replace(state, delivery=replace(state.delivery, unattended=not is_attended))


def sync_requested(state: State, source: str) -> State:
    return replace(state, delivery=replace(state.delivery, sync=source, refusal=None))


def merge_begun(state: State) -> State:
    return replace(state, delivery=replace(state.delivery, unchecked_merge=True))


def synced(state: State) -> State:
    return replace(state, delivery=replace(state.delivery, sync=None))


def merge_checked(state: State) -> State:
    """An earlier verdict was for other code."""
    delivery = replace(state.delivery, unchecked_merge=False)
    return replace(state, review=replace(state.review, verdict=None), delivery=delivery)


def landing_requested(
    state: State, how: LandingKind, at: str, with_plans: bool, message: str | None
) -> State:
    wish = replace(
        state.delivery, landing=how, asked_at=at, with_plans=with_plans, message=message, refusal=None
    )
    return replace(state, delivery=wish)


def delivery_over(state: State) -> State:
    """Nothing is asked for any more."""
    return replace(state, delivery=Delivery(unchecked_merge=state.delivery.unchecked_merge))


def delivery_refused(state: State, why: str) -> State:
    """The options stay, so that the command to try again can repeat them."""
    refusal = printable(secrets.mask(why)).strip()[:2000]
    delivery = replace(state.delivery, sync=None, landing=None, asked_at=None, refusal=refusal)
    return replace(state, delivery=delivery)


def landing_withdrawn(state: State) -> State:
    return replace(state, delivery=replace(state.delivery, landing=None, asked_at=None))


def followed_up_after_landing(state: State) -> State:
    """What was said of the change is in the commit that has landed. The next one needs words of its own."""
    notes = {kind: lines for kind, lines in state.handover.notes.items() if kind != "changed"}
    change = Change(subject=f'Follow up on "{state.title}"')
    return replace(state, change=change, handover=replace(state.handover, notes=notes))


def landed(state: State, commit: str) -> State:
    return replace(state, delivery=Delivery(landed=commit))
