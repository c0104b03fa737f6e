//! One message a line, as JSON, with a bound on the line.

use std::io::{self, ErrorKind};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::{Progress, Reply};

/// Holds the unsaved text of the largest source file, however it is escaped.
pub(crate) const LARGEST_REQUEST: u64 = 64 << 20;
pub(crate) const LARGEST_REPLY: u64 = 256 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum FromDaemon {
    /// Sent before any work begins. Without it, a client knows that asking again is safe.
    Received,
    Progress(Progress),
    Reply(Reply),
}

pub(crate) async fn read<T: DeserializeOwned>(
    reader: &mut (impl AsyncBufRead + Unpin),
    limit: u64,
) -> io::Result<T> {
    let mut line = Vec::new();
    reader.take(limit).read_until(b'\n', &mut line).await?;
    match line.last() {
        // The parser's own message is left out: it quotes the line, which holds variables and source text.
        Some(b'\n') => serde_json::from_slice(&line)
            .map_err(|error| invalid(format!("a message is malformed at byte {}", error.column()))),
        _ if line.len() as u64 == limit => Err(too_large(limit)),
        _ => Err(ErrorKind::UnexpectedEof.into()),
    }
}

pub(crate) async fn write(
    writer: &mut (impl AsyncWrite + Unpin),
    message: &impl Serialize,
    limit: u64,
) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    if line.len() as u64 > limit {
        return Err(too_large(limit));
    }
    writer.write_all(&line).await
}

fn too_large(limit: u64) -> io::Error {
    invalid(format!("a message is over the limit of {limit} bytes"))
}

fn invalid(message: String) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, message)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use lspsteer_config::Environment;
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::{CheckRequest, Envelope, Request};

    const SECRET: &str = "hunter2";

    fn run<T>(future: impl Future<Output = T>) -> T {
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future)
    }

    fn line(message: &impl Serialize) -> Vec<u8> {
        let mut line = Vec::new();
        run(write(&mut line, message, LARGEST_REQUEST)).unwrap();
        line
    }

    fn samples() -> Vec<Vec<u8>> {
        let environment = Environment([("PATH".to_owned(), SECRET.to_owned())].into());
        let check = CheckRequest {
            paths: vec!["é\n🍜".to_owned()],
            timeout: Some(Duration::MAX),
            ..CheckRequest::default()
        };
        let requests = [Request::Check(check), Request::Mark { name: SECRET.to_owned() }, Request::Stop];
        let progress = Progress { activity: SECRET.to_owned(), checked: 1, total: 2 };
        let answers = [FromDaemon::Progress(progress), FromDaemon::Reply(Reply::Text(SECRET.to_owned()))];
        let requests = requests.map(|request| line(&Envelope { environment: environment.clone(), request }));
        requests.into_iter().chain(answers.iter().map(line)).collect()
    }

    #[test]
    fn an_endless_or_cut_or_deep_line_is_refused() {
        let mut endless = tokio::io::BufReader::new(tokio::io::repeat(b' '));
        let error = run(read::<FromDaemon>(&mut endless, 4096)).unwrap_err();
        assert_eq!(error.to_string(), "a message is over the limit of 4096 bytes");
        let cut = run(read::<FromDaemon>(&mut &b"\"Received\""[..], 4096)).unwrap_err();
        assert_eq!(cut.kind(), ErrorKind::UnexpectedEof);
        let deep = format!("{{\"unknown\":{}\n", "[".repeat(1 << 20));
        assert!(run(read::<Envelope>(&mut deep.as_bytes(), LARGEST_REQUEST)).is_err());
    }

    /// Whatever is accepted must be stable, and whatever is refused must not be quoted.
    fn survives<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> bool {
        match run(read::<T>(&mut &bytes[..], 4096)) {
            Ok(message) => {
                let written = line(&message);
                run(read::<T>(&mut &written[..], u64::MAX)).is_ok_and(|again| line(&again) == written)
            }
            Err(error) => !error.to_string().contains(SECRET),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn mutated_messages_never_panic_or_leak(
            mut bytes in select(samples()),
            mutations in prop::collection::vec((any::<Index>(), 0..12usize, prop_oneof![
                prop::collection::vec(any::<u8>(), 0..3),
                r#"[\[\]{}",:\\\n09e-]{0,3}|null|99999999999999999999|\\ud800"#.prop_map(String::into_bytes),
            ]), 0..4),
        ) {
            for (at, removed, inserted) in mutations {
                let at = at.index(bytes.len() + 1);
                bytes.splice(at..bytes.len().min(at + removed), inserted);
            }
            prop_assert!(survives::<Envelope>(&bytes) && survives::<FromDaemon>(&bytes));
        }
    }
}
