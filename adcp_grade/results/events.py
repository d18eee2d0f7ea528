"""What a run tells its observer as it goes. Every event has been through redaction."""

from collections.abc import Callable

from msgspec import Struct

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.redaction import Redactor
from adcp_grade.results.clipping import records
from adcp_grade.results.records import RequestRecord, ResponseRecord, StoryboardResult


class Note(Struct):
    """Something slow or surprising is happening, such as a suite download."""

    message: str


class Activity(Struct):
    """How far a run with no storyboards has got. Each replaces the one before."""

    message: str


class RunPlanned(Struct):
    storyboards: int


class StoryboardStarted(Struct):
    storyboard_id: str


class ExchangeMade(Struct):
    """Sent only to an observer that asked for exchanges."""

    test_id: str
    request: RequestRecord
    response: ResponseRecord


class StoryboardFinished(Struct):
    result: StoryboardResult


Event = Note | Activity | RunPlanned | StoryboardStarted | ExchangeMade | StoryboardFinished
Observer = Callable[[Event], None]


def exchange_made(exchange: Exchange, redactor: Redactor) -> ExchangeMade:
    request, response = records(exchange)
    return ExchangeMade(exchange.purpose.test_id, redactor.clean(request), redactor.clean(response))
