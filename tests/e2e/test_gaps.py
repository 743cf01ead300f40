"""Topics that are deleted, hidden, made anew or compacted."""

import json
import shutil

import pytest

from broker import PARTITIONS
from database import Server
from days import date
from program import FAILED, HELD


def incomplete(rig):
    return [day for day in rig.out().days() if rig.out().manifest(day).get("incomplete")]


@pytest.fixture
def orders(rig):
    """Day 0 is published, and was read from every partition."""
    orders = rig.table()
    orders.on(0).fill(range(4 * PARTITIONS), status="a")
    rig.publish(0)
    return orders


@pytest.mark.parametrize("way", ["skip", "unset", "retired"])
def test_a_deleted_shard_topic_holds_its_table(rig, way):
    kept, gone = rig.table(server=Server("eu")), rig.table(server=Server("us"))
    kept.on(0).put(id=1)
    gone.on(0).put(id=2)
    rig.publish(0)
    rig.broker.hide(gone.topic.name)
    kept.on(1).put(id=3)
    assert f"no longer lists topic {gone.topic.name}" in rig.publish(1, expect=HELD).text
    assert rig.table_status()["hold"]["code"] == "gap"
    assert rig.out().days() == [0]

    if way == "skip":
        rig.resolve("skip")
    elif way == "unset":
        rig.set("table orders", "topics", kept.topic.name)
    else:
        rig.set("source us", "retired", "true")
    rig.publish(1)
    assert set(rig.out().history()) == {1, 2, 3}
    assert incomplete(rig) == ([1] if way == "skip" else [])


def test_a_table_that_a_pattern_made_is_held_when_its_topic_is_gone(rig):
    rig.set("source", "topics", r"^shop\.")
    rig.table(into=None).on(0).put(id=1)
    rig.publish(0)
    rig.replace_broker()
    assert "shop_main_orders is held (gap)" in rig.publish(1, expect=HELD).text
    rig.set("source", "topics", r"^crm\.")
    rig.publish(1)
    assert rig.out("shop_main_orders").days() == [0]


def test_a_topic_that_was_only_hidden_goes_on_by_itself(rig, orders):
    service = rig.serve()
    orders.on(1).put(id=1, status="b")
    rig.broker.hide(orders.topic.name)
    rig.await_holds("orders")
    rig.broker.hide(orders.topic.name, hidden=False)
    orders.on(2).put(id=1, status="c")
    rig.await_holds()
    rig.await_day(1)
    service.stop()
    rig.out().assert_mirrors(orders, through=1)
    assert incomplete(rig) == []


@pytest.mark.parametrize("partitions", [PARTITIONS, 1])
def test_a_snapshot_that_makes_a_deleted_topic_anew_ends_the_hold(rig, orders, partitions):
    rig.replace_broker()
    rig.publish(1, expect=HELD)
    rig.broker.create(orders.topic.name, partitions)
    orders.topic.partition = 0 if partitions == 1 else None
    with rig.broker.withholding():
        orders.on(1).put(id=0, status="lost")
    orders.on(2).snapshot()
    rig.publish(3)
    assert rig.out().history("status")[0] == [(0, 2, "a"), (2, None, "lost")]
    assert incomplete(rig) == [1]


def test_the_old_snapshot_does_not_make_good_a_log_that_was_cut_back(rig):
    orders = rig.table()
    orders.topic.partition = 0
    with rig.broker.withholding():
        orders.on(0).fill(range(3), status="a")
    orders.snapshot()
    kept = list(rig.broker.sent)
    orders.on(0, "13:00").put(id=1, status="b")
    rig.publish(0)
    rig.replace_broker()
    rig.broker.send(*kept)
    assert "cut back" in rig.publish(1, expect=HELD).text


def test_a_new_log_with_a_marker_in_the_place_of_the_last_record(rig):
    orders = rig.table()
    orders.topic.partition = 0
    orders.on(0).put(id=1)
    rig.publish(0)
    rig.replace_broker()
    rig.broker.commit_marker(orders.topic.name, 0)
    orders.on(1).put(id=2)
    assert "made anew" in rig.publish(1, expect=HELD).text


@pytest.mark.parametrize("place", ["between records", "beside a marker", "at the end"])
def test_a_record_that_compaction_removed_unread_is_a_gap(rig, orders, place):
    orders.topic.partition = 0
    orders.on(1).put(id=1, status="b")
    rig.broker.commit_marker(orders.topic.name, 0)
    if place != "beside a marker":
        orders.put(id=2, status="b")
    rig.broker.leave_hole(orders.topic.name, 0)
    if place != "at the end":
        orders.on(2).put(id=3, status="c")
        assert "compacted" in rig.call("replay", "--date", date(0), expect=FAILED).text
    assert "compaction removed" in rig.publish(2, expect=HELD).text
    assert rig.out().days() == [0]
    rig.resolve("skip")
    rig.publish(2)
    assert incomplete(rig) == [1, 2]


def test_many_holes_are_one_gap_which_a_later_snapshot_ends(rig, orders):
    orders.topic.partition = 0
    for key in range(3):
        rig.broker.leave_hole(orders.topic.name, 0, offsets=2)
        orders.on(1).put(id=key, status="b")
    orders.on(2).snapshot()
    rig.broker.commit_marker(orders.topic.name, 0)
    orders.on(3).put(id=1, status="c")
    rig.publish(3)
    assert incomplete(rig) == [1]
    assert len(json.loads((rig.out().path / ".facts.json").read_text())["roster"]["gaps"]) == 1


def test_topics_whose_names_have_one_hash_are_kept_apart(rig):
    first, second = (rig.table(f"orders_{number}", into="orders") for number in (31867, 68319))
    for key, shard in enumerate((first, second)):
        shard.topic.partition = 0
        shard.on(0).put(id=key, status="a")
    rig.publish(0)
    shutil.rmtree(rig.folder / "state")
    rig.call("restore")
    for key, shard in enumerate((first, second)):
        shard.on(1).put(id=key, status="b")
    rig.publish(1)
    for key, shard in enumerate((first, second)):
        story = rig.call("history", "--table", "orders", "--json", str(key)).stdout
        assert story.count(shard.topic.name) >= 2
        assert (second, first)[key].topic.name not in story
