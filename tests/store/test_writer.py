from benchproof.store.writer import new_id


def test_ids_drawn_within_one_second_differ():
    assert len({new_id() for _ in range(3000)}) == 3000
