from consumer.service.reading.interleaving import Lane, take


def lanes(*partitions):
    made = [Lane() for _ in partitions]
    for lane, times in zip(made, partitions, strict=True):
        for time in times:
            lane.append(time, time)
    return made


def test_the_earliest_go_first_up_to_the_size_of_a_batch():
    assert take(lanes([1, 4, 5], [2, 3, 9], []), 5, expected=()) == [1, 2, 3, 4, 5]


def test_nothing_overtakes_a_partition_that_has_more_on_the_way():
    waiting = lanes([1, 4, 5], [2, 3])
    assert take(waiting, 10, expected={1}) == [1, 2, 3]
    assert take(waiting, 10, expected={1}) == []
    assert take(waiting, 10, expected=()) == [4, 5]


def test_a_wrong_date_does_not_hold_its_partition_back():
    assert take(lanes([1, 9999, 3], [2, 4, 5]), 10, expected=()) == [1, 2, 9999, 3, 4, 5]


def test_a_record_without_a_time_keeps_its_place():
    assert take(lanes([2, None, 6], [1, 4]), 10, expected=()) == [1, 2, None, 4, 6]
