"""The node under a lifecycle manager."""

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: source it, or use ./run test")
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from node_rig import START, open_rig
from toys import BYSTANDER, on, walk, walker

rig = pytest.fixture(open_rig)


def change(rig, *names):
    for name in names:
        assert rig.call("change_state", ChangeState, transition=Transition(label=name)).success
    return rig.call("get_state", GetState).current_state.label


def test_it_starts_by_itself_keeps_its_targets_while_inactive_and_forgets_them_on_cleanup(rig):
    rig.plug_in().start(target=START).connected()
    rig.select("other", BYSTANDER)
    assert change(rig) == "active" and len(rig.play(range(3))) == 2
    assert change(rig, "deactivate") == "inactive"
    rig.until(lambda: not any(publisher.get_subscription_count() for publisher in rig.camera))
    rig.diagnosis("not active")
    change(rig, "activate")
    found = rig.connected().show(walk(3, 102))
    assert on(found["primary"], walker(3)) and on(found["other"], BYSTANDER)
    assert rig.figures()["frames_missing"] == "0"
    assert change(rig, "deactivate", "cleanup", "configure", "activate") == "active"
    assert list(rig.connected().show(walk(4, 103))) == ["primary"]
    assert change(rig, "shutdown") == "finalized"
    rig.until(lambda: not any(publisher.get_subscription_count() for publisher in rig.camera))


def test_under_a_manager_it_waits_and_keeps_a_bond_while_active(rig):
    rig.listen_to("bond", pytest.importorskip("bond.msg").Status)
    rig.plug_in().start(target=START, autostart=False)
    assert change(rig) == "unconfigured" and change(rig, "configure") == "inactive"
    assert not rig.heard["bond"] and not any(publisher.get_subscription_count() for publisher in rig.camera)
    change(rig, "activate")
    assert on(rig.connected().play([0])["primary"], walker(0))
    rig.until(lambda: len(rig.heard["bond"]) > 2)
    assert len({(one.id, one.instance_id, one.active) for one in rig.heard["bond"]}) == 1
    assert rig.heard["bond"][0].id == "rgbd_tracker" and rig.heard["bond"][0].active
    change(rig, "deactivate")
    rig.until(lambda: not rig.heard["bond"][-1].active)
