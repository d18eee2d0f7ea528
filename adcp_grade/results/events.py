"""What a run tells its observer as it goes. Every event has been through redaction."""

from collections.abc import Callable

from msgspec import Struct

from adcp_grade.results.records import RequestRecord, ResponseRecord, StoryboardResult


class Note(Struct):
    """Something slow or surprising is happening, such as a suite download."""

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


Event = Note | RunPlanned | StoryboardStarted | ExchangeMade | StoryboardFinished
Observer = Callable[[Event], None]
