/// Cuts a stream into lines, holding at most `limit` bytes however long a line is.
pub(super) struct Lines {
    limit: usize,
    held: Vec<u8>,
    overlong: bool,
}

/// A line was longer than the limit, and is lost.
pub(super) struct Overlong;

impl Lines {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, held: Vec::new(), overlong: false }
    }

    /// Hands each line that `chunk` completes to `take`, without its line ending.
    pub(super) fn feed(&mut self, chunk: &[u8], mut take: impl FnMut(Result<&str, Overlong>)) {
        let mut rest = chunk;
        while !rest.is_empty() {
            let before = rest;
            // `skip_until` on a slice cannot fail, and searches far faster than an iterator.
            let length = std::io::BufRead::skip_until(&mut rest, b'\n').unwrap_or_default();
            let piece = &before[..length];
            self.overlong |= self.held.len() + piece.len() > self.limit;
            if self.overlong {
                self.held = Vec::new();
            } else {
                self.held.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                self.flush(&mut take);
            }
        }
    }

    /// Hands over a last line that has no line ending.
    pub(super) fn flush(&mut self, mut take: impl FnMut(Result<&str, Overlong>)) {
        if std::mem::take(&mut self.overlong) {
            take(Err(Overlong));
        } else if !self.held.is_empty() {
            let line = std::mem::take(&mut self.held);
            // Replacement characters would triple a long line of binary output.
            match str::from_utf8(&line) {
                Ok(text) => take(Ok(text.trim_end_matches(['\r', '\n']))),
                Err(_) if line.len() > self.limit / 3 => take(Err(Overlong)),
                Err(_) => take(Ok(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']))),
            }
        }
    }
}
