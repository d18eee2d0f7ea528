"""The count of keys and values that bounds a reply's memory."""

import json
import re
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from adcp_grade.http import weight

texts = st.text('a"\\,:{[\n', max_size=6)
values = st.recursive(texts, lambda inner: st.lists(inner) | st.dictionaries(texts, inner))


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(values, st.integers(1, 9))
def test_punctuation_inside_strings_is_not_counted_wherever_the_slices_fall(value, size):
    text = json.dumps(value)
    outside = re.sub(r'"(?:[^"\\]|\\.)*"', "", text)
    with mock.patch.object(weight, "_SLICE_BYTES", size):
        assert weight.weigh(text.encode()).punctuation == len(re.findall(r"[{\[,:]", outside))
