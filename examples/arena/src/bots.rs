//! Players that play themselves. Each is an ordinary client, and knows only what the server sends it.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use glam::Vec2;
use lanewire::{Client, ClientEvent, ClientStatus, CloseCode, IoThread, Pacer, Server};

use crate::game::TICK_RATE;
use crate::pilot::{Pilot, Switches};
use crate::protocol::{self, Chat, Controls, Flag, Killed, Pickup, Player, Supply};

const NAMES: [&str; 8] = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Oak"];
const BOASTS: [&str; 4] = ["got you", "too slow!", "who's next?", "that one was luck"];
/// With fewer seconds left in a round, bots chase the flag even while it is carried.
const ENDGAME: f64 = 10.0;
const FIRING_RANGE: f32 = 22.0;
/// Within the rate that the schema allows.
const RELOAD: Duration = Duration::from_millis(300);

/// How bots reach the server.
#[derive(Clone, Copy)]
pub enum Route {
    /// As any player does.
    JoinUrl,
    /// With no socket.
    InProcess,
}

/// Bots that have begun to connect.
pub struct Bots(Vec<Bot>);

impl Bots {
    /// Starts to connect `count` bots.
    pub fn join(server: &Server, route: Route, count: usize, switches: Switches) -> Result<Self> {
        let io = IoThread::new()?;
        let join = |number| {
            let name = format!("{} {}", NAMES[number % NAMES.len()], number + 1);
            let client = switches.configure(Client::builder(protocol::schema()).join_data(name.as_str()));
            let client = match route {
                Route::JoinUrl => client.io_thread(&io).connect(&server.join_url())?,
                Route::InProcess => client.connect_local(server)?,
            };
            Ok(Bot::new(name, Pilot::new(client, switches)))
        };
        (0..count).map(join).collect::<Result<_>>().map(Self)
    }

    /// Plays until the server closes.
    pub fn run(self) -> Result<()> {
        let (Self(mut bots), mut pacer) = (self, Pacer::new(TICK_RATE));
        while !bots.is_empty() {
            for bot in &mut bots {
                bot.poll()?;
                bot.play()?;
                bot.pilot.client.flush();
            }
            bots.retain(|bot| bot.pilot.client.status() != ClientStatus::Disconnected);
            pacer.wait();
        }
        Ok(())
    }
}

struct Bot {
    pilot: Pilot,
    name: String,
    controls: Controls,
    /// A pull to one side, which changes now and then and gets the bot around walls.
    whim: Vec2,
    last_frame: Instant,
    last_shot: Instant,
}

impl Bot {
    fn new(name: String, pilot: Pilot) -> Self {
        let now = Instant::now();
        Self { pilot, name, controls: Controls::default(), whim: Vec2::ZERO, last_frame: now, last_shot: now }
    }

    fn poll(&mut self) -> Result<()> {
        while let Some(event) = self.pilot.client.poll() {
            match event {
                // A bot has nothing to load: the walls come as entities.
                ClientEvent::MapChanged { map, .. }
                    if self.pilot.client.status() == ClientStatus::Connected =>
                {
                    self.pilot.client.loaded(map)?
                }
                ClientEvent::Call(call) => {
                    if let (Some(me), Some(Killed { killer, .. })) = (self.pilot.me(), call.get())
                        && killer == self.name
                        && fastrand::bool()
                    {
                        let text = BOASTS[fastrand::usize(..BOASTS.len())].into();
                        self.pilot.client.call_on(me, Chat { text })?;
                    }
                }
                ClientEvent::Disconnected(why) if why.code != CloseCode::CLOSED => {
                    bail!("the bot {} was disconnected: {why}", self.name)
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Like a person, it goes by the scene that it would draw.
    fn play(&mut self) -> Result<()> {
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        let Some(id) = self.pilot.me() else { return Ok(()) };
        let here = Vec2::from(self.pilot.drive(id, self.controls, elapsed)?);
        let (me, scene): (Player, _) = (self.pilot.client.read(id)?, self.pilot.client.scene()?);

        let enemies =
            scene.read_all::<Player>().flatten().filter(|(other, it)| *other != id && it.health > 0);
        let enemy = nearest(here, enemies.map(|(_, enemy)| enemy.position));
        let need = match me {
            Player { ammo: ..4, .. } => Some(Supply::Ammo),
            Player { health: ..30, .. } => Some(Supply::Health),
            _ => None,
        };
        let pickups = scene.read_all::<Pickup>().flatten().filter(|(_, it)| Some(it.supply) == need);
        let pickup = nearest(here, pickups.map(|(_, pickup)| pickup.position));
        let endgame = self.pilot.seconds_left().is_some_and(|left| left < ENDGAME);
        let wanted = |carrier: Option<_>| carrier.is_none_or(|carrier| endgame && carrier != id);
        let flags =
            scene.read_all::<Flag>().flatten().filter(|(flag, _)| scene.parent(*flag).is_ok_and(wanted));
        // A carried flag's `position` is from its carrier, and its pose is in the arena.
        let poses = flags.filter_map(|(flag, _)| scene.pose(flag).ok());
        let flag = nearest(here, poses.map(|pose| [pose.position.x, pose.position.y]));

        if fastrand::u32(..TICK_RATE) == 0 {
            self.whim = Vec2::from_angle(fastrand::f32() * std::f32::consts::TAU) * 0.8;
        }
        // It closes in on a far enemy and circles a near one.
        let goal = pickup.or(flag).or(enemy.map(|way| if way.length() > 10.0 { way } else { way.perp() }));
        self.controls.thrust =
            (goal.unwrap_or_default().normalize_or_zero() + self.whim).normalize_or_zero().into();

        let Some(way) = enemy else { return Ok(()) };
        self.pilot.client.set(id, "aim", way.normalize_or_zero().to_array())?;
        if me.health > 0 && me.ammo > 0 && way.length() < FIRING_RANGE && self.last_shot.elapsed() > RELOAD {
            let error = Vec2::from_angle((fastrand::f32() - 0.5) * 0.7);
            self.pilot.fire(id, (here + error.rotate(way)).into())?;
            self.last_shot = Instant::now();
        }
        Ok(())
    }
}

/// The way from `here` to the nearest of `places`.
fn nearest(here: Vec2, places: impl Iterator<Item = [f32; 2]>) -> Option<Vec2> {
    places.map(|place| Vec2::from(place) - here).min_by(|a, b| a.length().total_cmp(&b.length()))
}
