import io
import json
import logging

from sightword.runtime import logs


def test_a_record_is_one_json_line_with_its_context():
    handler = logging.StreamHandler(written := io.StringIO())
    handler.setFormatter(logs.JsonFormatter("indexer"))
    logger = logging.Logger("test")  # outside the tree, so that pytest does not capture it too
    logger.addHandler(handler)
    with logs.context(job="7-abc"), logs.context(step="index"):
        logger.error("%s failed", 'a\n"b"\udce9', exc_info=ValueError("why"), extra={"count": 2})
    logger.warning("after")
    first, second = map(json.loads, written.getvalue().splitlines())
    assert first.pop("time").endswith("+00:00")
    assert first == {
        "level": "error",
        "service": "indexer",
        "logger": "test",
        "message": 'a\n"b"\udce9 failed',
        "job": "7-abc",
        "step": "index",
        "count": 2,
        "exception": "ValueError: why",
    }
    assert "job" not in second
