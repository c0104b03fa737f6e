//! The recent traffic and stderr of a server, held in memory for bug reports. Nothing here is logged.

use std::collections::VecDeque;

const TRAFFIC_BYTES: usize = 2 << 20;
const STDERR_BYTES: usize = 256 << 10;
/// The handshake is kept for good, since a replay starts with it.
const OPENING_MESSAGES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sender {
    Client,
    Server,
}

#[derive(Default)]
pub(crate) struct Record {
    opening: Vec<(Sender, String)>,
    recent: VecDeque<(Sender, String)>,
    recent_bytes: usize,
    stderr: VecDeque<u8>,
}

impl Record {
    pub(super) fn add_message(&mut self, sender: Sender, body: &str) {
        if body.len() > TRAFFIC_BYTES {
            return;
        }
        if self.opening.len() < OPENING_MESSAGES {
            return self.opening.push((sender, body.to_owned()));
        }
        self.recent_bytes += body.len();
        self.recent.push_back((sender, body.to_owned()));
        while self.recent_bytes > TRAFFIC_BYTES
            && let Some((_, dropped)) = self.recent.pop_front()
        {
            self.recent_bytes -= dropped.len();
        }
    }

    pub(super) fn add_stderr(&mut self, bytes: &[u8]) {
        self.stderr.extend(bytes);
        self.stderr.drain(..self.stderr.len().saturating_sub(STDERR_BYTES));
    }

    pub(crate) fn messages(&self) -> impl Iterator<Item = &(Sender, String)> {
        self.opening.iter().chain(&self.recent)
    }

    pub(crate) fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.stderr.iter().copied().collect::<Vec<_>>()).into_owned()
    }
}
