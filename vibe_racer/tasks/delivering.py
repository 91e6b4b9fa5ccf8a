"""The transitions on a task's way to its base: what is asked for, and how that ends."""

from dataclasses import replace

from vibe_racer import secrets
from vibe_racer.tasks.state import Delivery, LandingKind, State
from vibe_racer.text import one_line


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


def landing_requested(state: State, how: LandingKind, with_plans: bool, message: str | None) -> State:
    wish = replace(state.delivery, landing=how, with_plans=with_plans, message=message, refusal=None)
    return replace(state, delivery=wish)


def delivery_over(state: State) -> State:
    """Nothing is asked for any more."""
    return replace(state, delivery=Delivery(unchecked_merge=state.delivery.unchecked_merge))


def delivery_refused(state: State, why: str) -> State:
    refusal = one_line(secrets.mask(why), 1500)
    return replace(state, delivery=replace(delivery_over(state).delivery, refusal=refusal))


def landed(state: State, commit: str) -> State:
    return replace(state, delivery=Delivery(landed=commit))
