//! Keeps a connection on a thread of its own, and makes it again whenever it is lost.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, bail};
use rumqttc::{Client, Event, LastWill, Outgoing, Packet, QoS};

use super::broker::Broker;
use super::outbox::{IN_FLIGHT, Message, Outbox};
use super::{State, discovery, identifier, topic};

const RETRY: Duration = Duration::from_secs(1);
/// How long the end of a command waits for a broker that confirms nothing.
const PATIENCE: Duration = Duration::from_secs(10);

/// Sends states to a broker. If the process ends before [`Self::finish`], the broker marks it offline.
pub struct Publisher {
    name: String,
    shared: Arc<Shared>,
    thread: JoinHandle<()>,
    /// Each machine's latest level and alarm.
    latest: HashMap<String, (&'static str, bool)>,
    is_online: Option<bool>,
}

#[derive(Default)]
struct Shared {
    line: Mutex<Line>,
    has_changed: Condvar,
}

#[derive(Default)]
struct Line {
    outbox: Outbox,
    /// There is one while there is a connection.
    client: Option<Client>,
    /// Why there is none, and whether that may pass by itself.
    failure: Option<(String, bool)>,
    /// The messages that the broker has confirmed.
    confirmed: u64,
    is_closed: bool,
}

impl Publisher {
    /// Connects under this `name`. Unless it `outlasts` a broker that is down, that is an error now.
    /// `tell` gets a sentence whenever the connection goes or comes back.
    pub fn connect(broker: Broker, name: &str, outlasts: bool, tell: fn(&str)) -> Result<Self> {
        let (shared, name) = (Arc::<Shared>::default(), name.to_owned());
        let (theirs, their_name) = (shared.clone(), name.clone());
        let thread =
            thread::Builder::new().spawn(move || theirs.run(&broker, &their_name, tell))?;
        let mut line =
            shared.wait(PATIENCE, |line| line.client.is_none() && line.failure.is_none());
        match line.failure.clone() {
            Some((failure, true)) if outlasts => tell(&format!("{failure}; trying again")),
            Some((failure, _)) => {
                line.is_closed = true;
                bail!(failure);
            }
            None => {}
        }
        drop(line);
        Ok(Self { name, shared, thread, latest: HashMap::new(), is_online: None })
    }

    /// Publishes a state, and marks the publisher online. Home Assistant takes a machine for
    /// unavailable if its next state does not come within the seconds of `expiry`.
    pub fn publish(&mut self, state: &State, expiry: Option<u64>) {
        let gist = (state.level, state.alarm);
        let before = self.latest.insert(state.machine.into(), gist);
        if before.is_none() {
            for (topic, payload) in discovery::messages(state.machine, &self.name, expiry) {
                self.send(Message { topic, payload, is_routine: false });
            }
        }
        let (topic, payload) = (topic(state.machine, "state"), state.to_json());
        self.send(Message { topic, payload, is_routine: before == Some(gist) });
        // After the state, so that one from an earlier run never passes for current.
        self.set_online(true);
    }

    /// Says whether what it publishes is current.
    pub fn set_online(&mut self, is_online: bool) {
        if self.is_online.replace(is_online) != Some(is_online) {
            let payload = if is_online { "online" } else { "offline" }.into();
            self.send(Message {
                topic: topic(&self.name, "availability"),
                payload,
                is_routine: false,
            });
        }
    }

    /// Lets a broker that is behind catch up, for a caller that can wait and wants every state sent.
    pub fn wait_for_room(&self) {
        drop(self.shared.wait(PATIENCE, |line| line.outbox.is_behind()));
    }

    /// Waits until the broker has everything, and leaves without the last will.
    pub fn finish(self) -> Result<()> {
        let mut confirmed = self.shared.lock().confirmed;
        let mut line = loop {
            let line =
                self.shared.wait(PATIENCE, |it| it.outbox.len() > 0 && it.confirmed == confirmed);
            if line.outbox.len() == 0 || line.confirmed == confirmed {
                break line;
            }
            confirmed = line.confirmed;
        };
        line.is_closed = true;
        if line.outbox.len() > 0 {
            let failure =
                line.failure.take().map_or("the broker does not answer".into(), |it| it.0);
            bail!("{failure}, so the latest state was not published");
        }
        if line.client.take().is_some_and(|client| client.try_disconnect().is_ok()) {
            drop(line);
            _ = self.thread.join();
        }
        Ok(())
    }

    fn send(&self, message: Message) {
        let mut line = self.shared.lock();
        line.outbox.add(message);
        line.pump();
    }
}

impl Line {
    fn pump(&mut self) {
        while let Some(client) = &self.client
            && let Some(Message { topic, payload, .. }) = self.outbox.next_to_send()
        {
            // Its queue has room for all that are in flight. If it has closed, they are sent again.
            _ = client.try_publish(topic, QoS::AtLeastOnce, true, payload.as_bytes());
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Line> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait(&self, most: Duration, goes_on: impl FnMut(&mut Line) -> bool) -> MutexGuard<'_, Line> {
        let waited = self.has_changed.wait_timeout_while(self.lock(), most, goes_on);
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    fn run(&self, broker: &Broker, name: &str, tell: fn(&str)) {
        // With the same ID each time, the broker drops an earlier connection that hangs, whose will
        // could otherwise come after the next `online`.
        let mut options = broker.options(&identifier(name));
        options.set_last_will(LastWill::new(
            topic(name, "availability"),
            "offline",
            QoS::AtLeastOnce,
            true,
        ));
        while !self.lock().is_closed {
            let (client, mut connection) = Client::new(options.clone(), IN_FLIGHT + 1);
            for event in connection.iter() {
                let mut line = self.lock();
                match &event {
                    Ok(Event::Incoming(Packet::ConnAck(_))) => {
                        line.failure.take().inspect(|_| tell("the broker is back"));
                        line.client = Some(client.clone());
                        line.outbox.connect();
                    }
                    Ok(Event::Incoming(Packet::PubAck(_))) => {
                        line.outbox.confirm();
                        line.confirmed += 1;
                    }
                    Ok(Event::Outgoing(Outgoing::Disconnect)) => return,
                    Ok(_) => continue,
                    Err(_) if line.is_closed => return,
                    Err(error) => {
                        let failure = line.failure.insert(broker.explain(error)).0.clone();
                        line.client.take().inspect(|_| tell(&format!("{failure}; trying again")));
                        line.outbox.disconnect();
                    }
                }
                line.pump();
                self.has_changed.notify_all();
                if event.is_err() {
                    break;
                }
            }
            thread::sleep(RETRY);
        }
    }
}
