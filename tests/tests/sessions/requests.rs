//! A request ends exactly once, with its result or the reason that it has none (G6).

use lanewire::{CallError, Value, Visibility};

use crate::game::*;
use crate::rig::*;

#[test]
fn requests_either_way_end_once_in_a_result_a_failure_a_timeout_or_a_disconnect() {
    let mut rig = Rig::of(0);
    rig.join(lossy(0.1).duplication(0.2));
    let peer = rig[0].id();
    let mut up = [1, 2, 3].map(|n| rig[0].call(Double { n }).unwrap()).to_vec();
    let mut down = [1, 2, 3].map(|n| rig.server.call_peer(peer, Ask { n }).unwrap()).to_vec();
    rig.until(|rig| rig.calls().len() == 3 && rig[0].calls().len() == 3);
    let (at_server, at_client) = (rig.calls(), rig[0].calls());
    for (index, wait) in [(0, 0), (0, 0), (1, 11), (2, 1)] {
        if index == 1 {
            rig.server.reply_error(&at_server[1], "no").unwrap();
            rig[0].reply_error(&at_client[1], "no").unwrap();
        } else {
            rig.server.reply(&at_server[index], 2).unwrap();
            rig[0].reply(&at_client[index], 2).unwrap();
        }
        rig.run(secs(wait));
    }
    up.push(rig[0].call(Double { n: 4 }).unwrap());
    down.push(rig.server.call_peer(peer, Ask { n: 4 }).unwrap());
    rig.server.kick(peer, "").unwrap();
    rig.run(secs(20));
    let ends = [Err(CallError::Failed("no".into())), Err(CallError::Timeout), Err(CallError::Disconnected)];
    let expected = |ids: Vec<_>| ids.into_iter().zip([Ok(Value::Uint(2))].into_iter().chain(ends.clone()));
    assert_eq!(outcomes(rig[0].replies()), expected(up).collect::<Vec<_>>());
    assert_eq!(outcomes(rig.replies()), expected(down).collect::<Vec<_>>());
}

#[test]
fn a_request_that_crosses_a_transfer_or_a_hiding_says_which() {
    let mut rig = Rig::of(1);
    let peer = rig[0].id();
    let [given, hidden] = [1, 2].map(|n| rig.server.spawn_for(peer, unit(n)).unwrap());
    rig.converge();
    let [first, second] = [given, hidden].map(|id| rig[0].call_on(id, Fire {}).unwrap());
    rig.server.set_owner(given, None).unwrap();
    rig.server.set_visibility(hidden, peer, Visibility::Hidden).unwrap();
    let third = rig.server.call_peer_on(peer, hidden, Inspect {}).unwrap();
    rig.run(secs(15));
    let expected = [(first, Err(CallError::NotOwner)), (second, Err(CallError::EntityGone))];
    assert_eq!(outcomes(rig[0].replies()), expected);
    assert_eq!(outcomes(rig.replies()), [(third, Err(CallError::EntityGone))]);
    assert!(rig.calls().is_empty() && rig[0].calls().is_empty());
}

#[test]
fn an_answer_that_waited_out_a_stall_is_not_a_timeout_and_is_read_only_as_its_type() {
    let mut rig = Rig::of(1);
    rig[0].call(Double { n: 1 }).unwrap();
    rig.until(|rig| rig.calls().len() == 1);
    rig[0].stalled = true;
    let call = rig.calls().remove(0);
    assert!(rig.server.reply(&call, "text").is_err());
    rig.server.reply(&call, 2).unwrap();
    rig.run(secs(20));
    rig[0].stalled = false;
    rig.step();
    assert_eq!(rig[0].replies()[0].result(), Ok(2));
    assert!(matches!(rig[0].replies()[0].result::<String>(), Err(CallError::Value(_))));
}
