from dtgui.pacing import batches, let_go


def test_batches_hold_every_item_once_and_report_before_each():
    steps, items = [], dict.fromkeys(range(4500))
    found = list(batches(items, "Counting", steps.append))
    assert [item for batch in found for item in batch] == list(items)
    assert [step.done for step in steps] == [batch[0] for batch in found]
    assert len(found) > 1


def test_lists_and_dicts_are_emptied():
    containers = [1, 2], {"a": 1}, []
    let_go(*containers)
    assert not any(containers)
