//! What a game can ask of its node. [`Peer`](crate::Peer) documents each call.

use std::time::Duration;

use super::context::Context;
use super::member::{Member, Outcome, Role};
use super::questions::Subject;
use super::{Node, Phase};
use crate::limits::{MAX_DATA, check_info, check_size};
use crate::wire::message::{Info, Message, Request};
use crate::{
    Departure, Error, Group, GroupId, GroupLifetime, Player, PlayerId, RequestId, SendFlags, Session, Target,
    Termination,
};

fn info(name: &str, data: &[u8]) -> Result<Info, Error> {
    check_info(name, data).map(|()| Info { name: Some(name.into()), data: Some(data.into()) })
}

/// What a host says to a player that it removes.
fn farewell(member: &Member, data: &[u8]) -> Result<Message, Error> {
    check_size("the data", data, MAX_DATA)?;
    match member.role {
        Role::Hosting(_) => Ok(Message::TerminateSession { data: data.into() }),
        _ => Err(Error::NotHost),
    }
}

impl Node {
    pub(crate) fn send(
        &mut self,
        now: Duration,
        to: Target,
        bytes: &[u8],
        flags: SendFlags,
    ) -> Result<RequestId, Error> {
        self.call(now, |member, cx| Ok((member.send(cx, to, bytes, flags)?, Ok(()))))
    }

    /// Changes a group, or else this peer's player.
    pub(crate) fn set_info(
        &mut self,
        now: Duration,
        group: Option<GroupId>,
        name: &str,
        data: &[u8],
    ) -> Result<RequestId, Error> {
        let me = self.member().ok_or(Error::NotConnected)?.me;
        match group {
            Some(group) if group.0 == me.0 => Err(Error::UnknownGroup(group)),
            _ => self.request(
                now,
                Request::UpdateInfo { dpnid: group.map_or(me.0, |group| group.0), info: info(name, data)? },
            ),
        }
    }

    pub(crate) fn create_group(
        &mut self,
        now: Duration,
        name: &str,
        data: &[u8],
        lifetime: GroupLifetime,
    ) -> Result<RequestId, Error> {
        let flags = if lifetime == GroupLifetime::UntilEmpty { Request::AUTO_DESTRUCT } else { 0 };
        self.request(now, Request::CreateGroup { flags, info: info(name, data)? })
    }

    pub(crate) fn add_member(
        &mut self,
        now: Duration,
        group: GroupId,
        player: PlayerId,
    ) -> Result<RequestId, Error> {
        self.request(now, Request::AddPlayerToGroup { group, player })
    }

    pub(crate) fn remove_member(
        &mut self,
        now: Duration,
        group: GroupId,
        player: PlayerId,
    ) -> Result<RequestId, Error> {
        self.request(now, Request::DeletePlayerFromGroup { group, player })
    }

    pub(crate) fn destroy_group(&mut self, now: Duration, group: GroupId) -> Result<RequestId, Error> {
        self.request(now, Request::DestroyGroup { group })
    }

    pub(crate) fn accept(&mut self, now: Duration, request: RequestId, reply: &[u8]) -> Result<(), Error> {
        self.answer(now, request, reply, |member, cx, subject| member.say_yes(cx, subject, reply))
    }

    pub(crate) fn refuse(&mut self, now: Duration, request: RequestId, reply: &[u8]) -> Result<(), Error> {
        self.answer(now, request, reply, |member, cx, subject| {
            member.say_no(cx, &subject, reply);
            Ok(())
        })
    }

    pub(crate) fn kick(&mut self, now: Duration, player: PlayerId, data: &[u8]) -> Result<(), Error> {
        self.call(now, |member, cx| match farewell(member, data)? {
            _ if player == member.me => Err(Error::KickedSelf),
            _ if !member.is_announced(player) => Err(Error::UnknownPlayer(player)),
            farewell => Ok(((), member.expel(cx, player, &farewell, Departure::Removed))),
        })
    }

    pub(crate) fn end_session(&mut self, now: Duration, data: &[u8]) -> Result<(), Error> {
        self.call(now, |member, cx| {
            member.links.tell_all(cx, &farewell(member, data)?);
            Ok(((), Err(Termination::Closed { flushed: true })))
        })
    }

    pub(crate) fn close(&mut self, now: Duration) {
        self.cx.now = now;
        self.conclude(Err(Termination::Closed { flushed: true }));
    }

    pub(crate) fn session(&self) -> Option<Session> {
        self.member().map(|member| (&member.current_description()).into())
    }

    pub(crate) fn local_player(&self) -> Option<Player> {
        self.member().and_then(|member| member.player(member.me))
    }

    pub(crate) fn players(&self) -> Vec<Player> {
        self.member().map(Member::players).unwrap_or_default()
    }

    pub(crate) fn groups(&self) -> Vec<Group> {
        self.member().map(Member::groups).unwrap_or_default()
    }

    pub(crate) fn rtt(&self, player: PlayerId) -> Option<Duration> {
        self.cx.net.rtt(self.member()?.links.open_conn(player)?)
    }

    /// This peer as a member, once the game knows that it is one.
    pub(super) fn member(&self) -> Option<&Member> {
        match &self.phase {
            Phase::Member(member) if member.is_connected() => Some(member),
            _ => None,
        }
    }

    fn request(&mut self, now: Duration, request: Request) -> Result<RequestId, Error> {
        self.call(now, |member, cx| {
            member.check_request(&request)?;
            let id = cx.next_request();
            Ok((id, member.request(cx, id, request)))
        })
    }

    /// A joiner is asked about addresses before it is connected.
    fn answer(
        &mut self,
        now: Duration,
        request: RequestId,
        reply: &[u8],
        act: impl FnOnce(&mut Member, &mut Context, Subject) -> Outcome,
    ) -> Result<(), Error> {
        check_size("the reply", reply, MAX_DATA)?;
        let Phase::Member(member) = &mut self.phase else { return Err(Error::UnknownRequest(request)) };
        let question = member.questions.remove(&request).ok_or(Error::UnknownRequest(request))?;
        self.cx.now = now;
        let outcome = act(member, &mut self.cx, question.subject);
        self.conclude(outcome);
        Ok(())
    }

    fn call<T>(
        &mut self,
        now: Duration,
        act: impl FnOnce(&mut Member, &mut Context) -> Result<(T, Outcome), Error>,
    ) -> Result<T, Error> {
        self.cx.now = now;
        let (value, outcome) = match &mut self.phase {
            Phase::Member(member) if member.is_connected() => act(member, &mut self.cx)?,
            _ => return Err(Error::NotConnected),
        };
        self.conclude(outcome);
        Ok(value)
    }
}
