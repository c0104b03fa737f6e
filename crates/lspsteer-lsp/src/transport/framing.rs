//! `Content-Length` frames. Lines that are not headers are skipped, since wrapper scripts print them.

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

const HEADER: &[u8] = b"content-length:";
/// The longest line that is held at once, however much a server prints without a line end.
const LINE_BYTES: u64 = 64 << 10;

#[derive(Debug, thiserror::Error)]
pub(crate) enum FramingError {
    #[error("sent a message with an unreadable length")]
    BadLength,
    #[error("sent a message of {0} bytes, which is over `limits.message_bytes`")]
    TooLarge(usize),
    #[error("could not be read: {0}")]
    Io(#[from] std::io::Error),
}

pub(crate) fn frame(body: &str) -> String {
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

/// Node ends a line of its input at U+2028 and U+2029 too.
pub(crate) fn line(json: &str) -> String {
    json.replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029") + "\n"
}

/// The next body, or `None` at the end of the stream.
pub(crate) async fn read_frame(
    reader: &mut (impl AsyncBufRead + Unpin),
    limit: usize,
) -> Result<Option<Vec<u8>>, FramingError> {
    let mut line = Vec::new();
    let mut length = None;
    loop {
        // A long line keeps its end, where a header can follow junk that had no line end.
        let is_whole = line.last().is_none_or(|last| *last == b'\n');
        line.drain(..line.len().saturating_sub(if is_whole { 0 } else { 64 }));
        if (&mut *reader).take(LINE_BYTES).read_until(b'\n', &mut line).await? == 0 {
            return Ok(None);
        }
        if line.last() != Some(&b'\n') {
            continue;
        }
        if let Some(at) = line.windows(HEADER.len()).rposition(|window| window.eq_ignore_ascii_case(HEADER)) {
            let digits = str::from_utf8(&line[at + HEADER.len()..]).map_err(|_| FramingError::BadLength)?;
            length = Some(digits.trim().parse::<usize>().map_err(|_| FramingError::BadLength)?);
        } else if let Some(length) = length.filter(|_| line.trim_ascii().is_empty()) {
            if length > limit {
                return Err(FramingError::TooLarge(length));
            }
            let mut body = Vec::new();
            (&mut *reader).take(length as u64).read_to_end(&mut body).await?;
            return Ok((body.len() == length).then_some(body));
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use proptest::prelude::*;
    use tokio::io::BufReader;

    use super::*;

    const LIMIT: usize = 1000;

    /// The bodies in `bytes`, read `piece` bytes at a time, and the error that ended them.
    fn read_all(bytes: &[u8], piece: usize) -> (Vec<Vec<u8>>, Option<FramingError>) {
        let mut reader = BufReader::with_capacity(piece, bytes);
        let mut bodies = Vec::new();
        loop {
            match read_frame(&mut reader, LIMIT).now_or_never().unwrap() {
                Ok(Some(body)) => bodies.push(body),
                end => return (bodies, end.err()),
            }
        }
    }

    #[test]
    fn headers_are_read_in_any_case_and_order() {
        let (bodies, error) = read_all(b"Content-Type: x\r\nCONTENT-LENGTH:2\nOther: y\r\n\r\n{}", 8);
        assert_eq!((bodies, error.is_none()), (vec![b"{}".to_vec()], true));
    }

    #[test]
    fn a_bad_or_huge_length_is_an_error() {
        assert!(matches!(read_all(b"Content-Length: -1\r\n\r\n", 8).1, Some(FramingError::BadLength)));
        assert!(matches!(read_all(b"Content-Length: 1001\r\n\r\n", 8).1, Some(FramingError::TooLarge(1001))));
    }

    #[test]
    fn a_header_is_found_wherever_a_long_line_of_junk_is_cut() {
        for junk in LINE_BYTES as usize - 24..=LINE_BYTES as usize {
            let stream = "x".repeat(junk) + &frame("{}");
            assert_eq!(read_all(stream.as_bytes(), 4096).0, [b"{}"]);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, ..crate::seeded() })]

        #[test]
        fn bodies_survive_junk_and_any_split(
            messages in prop::collection::vec(("[a-z \n]{0,12}", "[a\u{a0}🍜\r\n]{0,12}|Content-Length: 9\r\n\r\n"), 0..5),
            piece in 1usize..40,
        ) {
            let stream: String = messages.iter().map(|(junk, body)| format!("{junk}{}", frame(body))).collect();
            let (bodies, error) = read_all(stream.as_bytes(), piece);
            prop_assert!(error.is_none());
            prop_assert_eq!(bodies, messages.into_iter().map(|(_, body)| body.into_bytes()).collect::<Vec<_>>());
        }

        #[test]
        fn a_mutated_stream_gives_only_bounded_bodies_that_it_holds(
            mutations in prop::collection::vec((any::<prop::sample::Index>(), 0usize..6, "[-+0-9\r\n: ]{0,22}", any::<Option<u8>>()), 1..5),
            piece in 1usize..40,
        ) {
            let mut stream = ["{\"id\":1}", "{\"m\":\"é\"}", "[]"].map(frame).concat().into_bytes();
            for (at, removed, text, byte) in mutations {
                let at = at.index(stream.len());
                stream.splice(at..(at + removed).min(stream.len()), text.bytes().chain(byte));
            }
            let (bodies, _) = read_all(&stream, piece);
            prop_assert_eq!(&bodies, &read_all(&stream, 4096).0);
            for body in bodies.iter().filter(|body| !body.is_empty()) {
                prop_assert!(body.len() <= LIMIT && stream.windows(body.len()).any(|window| window == body));
            }
        }
    }
}
