"""The values of `Purpose.probe` that tell a rule what a generated request was for."""

ENVELOPE = "with envelope fields that the task does not use"
ENUM_VALUE = "with another of a field's listed values"
RETRY = "a second time"
KEY_REUSE = "with a used key and another payload"
RACE = "twice at once"
NO_CREDENTIAL = "with no credential"
MADE_UP_CREDENTIAL = "with a made-up credential"
UNKNOWN_ID = "with an id that names nothing"
BATCH = "with many items"

# Of the same resource, or of one that does not exist, by a caller who does not own it.
OTHER_ACCOUNT = "from another account"
OTHER_PRINCIPAL = "by another principal"
STRANGERS_UNKNOWN_ID = "by the same stranger, with an id that names nothing"
STRANGERS_RETRY = "by another principal, with the first one's key"

READ_BACK = "to read a resource back"
CHANGE = "to change one field"
AFTER_END = "after the resource has ended"
WHOLE_LIST = "for the whole list"
NEXT_PAGE = "for one page of the list"
