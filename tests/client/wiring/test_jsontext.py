import json

from hypothesis import given
from hypothesis import strategies as st

from standup_client.wiring.jsontext import rewrite, without_comments

words = st.text('ab"\\/*,}]\né', max_size=4)
values = st.recursive(
    st.none() | st.integers(2, 5) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
objects = st.dictionaries(words, values, max_size=4)
gaps = st.sampled_from(["", " ", "\n\t", "\r\n  ", ' // a "note", }\n', "/* a note */"])


def scattered(value, gap):
    """As JSON, with space or a comment wherever one may go."""
    if isinstance(value, dict):
        inside = [f"{scattered(k, gap)}:{scattered(v, gap)}" for k, v in value.items()]
        return f"{gap()}{{{','.join(inside) or gap()}}}{gap()}"
    if isinstance(value, list):
        return f"{gap()}[{','.join(scattered(each, gap) for each in value) or gap()}]{gap()}"
    return gap() + json.dumps(value) + gap()


@given(objects, objects, st.data())
def test_any_text_can_be_changed_to_any_value(old, new, data):
    text = scattered(old, lambda: data.draw(gaps))
    assert json.loads(without_comments(rewrite(text, new))) == new


@given(objects, values, st.data())
def test_adding_a_key_loses_no_comment(old, added, data):
    text = scattered(old, lambda: data.draw(gaps))
    changed = rewrite(text, {**old, "hooks": added})
    assert changed.count("note") == rewrite(changed, old).count("note") == text.count("note")


@given(objects, values, st.sampled_from([None, 2, 4, "\t"]), st.sampled_from(["\n", "\r\n"]))
def test_taking_a_key_out_again_gives_the_same_bytes(old, added, indent, newline):
    text = json.dumps(old, indent=indent).replace("\n", newline)
    assert rewrite(rewrite(text, {**old, "hooks": added}), old) == text


def test_what_is_new_takes_the_files_own_layout():
    text = '{\r\n\t"a": [1, 2.50] // mine\r\n}'
    changed = rewrite(text, {"a": [1, 2.5], "b": ["é"]})
    assert changed == '{\r\n\t"a": [1, 2.50], // mine\r\n\t"b": [\r\n\t\t"é"\r\n\t]\r\n}'
    assert rewrite(changed, {"a": [1, 2.5]}) == text


def test_of_a_repeated_key_only_the_one_that_counts_is_changed():
    assert rewrite('{"a": [1], "a": [2]}', {"a": [2, 3]}) == '{"a": [1], "a": [2, 3]}'
