//! Input past each of the service's limits.

use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpStream};
use std::thread::scope;
use std::time::{Duration, Instant};

use flate2::{Compress, Compression, Crc, FlushCompress};
use serde_json::json;

use crate::{Plan, Status, World, eventually, http};

const HUGE: u64 = 10 << 30;
const DEPTH: usize = 100_000;

/// Sends each kind of input, asserts that it is refused, and returns how long each refusal took.
/// `limit` is the service's `PLANWARD_MAX_PLAN_SIZE`.
pub fn refusals(world: &World, limit: u64) -> Vec<(&'static str, Duration)> {
    let (service, pr) = (world.service().url(), world.open_pr());
    let token = pr.on_pull_request().start().oidc_token(&service).sign();
    world.settle();
    let api = format!("/api/v1/repos/{}", world.repo.full_name());
    let reviews = format!("{api}/pulls/{}/reviews", pr.number);
    let post = |path: &str| http::post(format!("{service}{path}")).bearer(&token);
    let stream = |path: &str, is_declared| {
        let signature = world.github.sign(b"");
        let headers = format!("authorization: Bearer {token}\r\nx-hub-signature-256: {signature}");
        send_endlessly(&service, path, &headers, is_declared)
    };
    let (spaces, nested) = (Spaces::deflate(), "[".repeat(DEPTH) + &"]".repeat(DEPTH));
    let (gzip, deep_event) = (spaces.gzip(), format!(r#"{{"deep": {nested}}}"#));
    let deep_plan = Plan::new().create("aws_sns_topic.deep", json!({"name": "NESTED"}));
    let deep_plan = deep_plan.to_string().replace(r#""NESTED""#, &nested);

    let mut times = Vec::new();
    let mut refuses = |name, status: u16, send: &dyn Fn() -> u16| {
        let started = Instant::now();
        assert_eq!(send(), status, "{name}");
        times.push((name, started.elapsed()));
    };
    refuses("a webhook of 10 GiB", 413, &|| stream("/webhook", true));
    refuses("a webhook with no end", 413, &|| stream("/webhook", false));
    refuses("a plan of 10 GiB", 413, &|| stream(&reviews, true));
    refuses("a plan with no end", 413, &|| stream(&reviews, false));
    refuses("gzip that unpacks to 10 GiB", 413, &|| {
        let request = post(&reviews).header("content-encoding", "gzip");
        request.body(gzip.clone()).send().status
    });
    refuses("a plan nested 100,000 deep", 422, &|| {
        post(&reviews).body(deep_plan.clone()).send().status
    });
    refuses("a review nested 100,000 deep", 422, &|| {
        let request = post(&format!("{api}/verify"));
        let body = format!(r#"{{"review": {deep_event}}}"#);
        request.body(body).send().status
    });
    refuses("a webhook nested 100,000 deep", 400, &|| {
        let request = world.webhook("pull_request", "deep", deep_event.clone());
        request.send().status
    });

    for (name, claimed) in [
        ("an artifact that unpacks to 10 GiB", HUGE),
        ("the same, claiming to fit", limit),
    ] {
        let pr = world.open_pr();
        let run = pr.on_pull_request().start();
        run.upload_bare("planward-default", spaces.zip(claimed));
        world.settle();
        let refused = || {
            let name = r#"planward_plans_total{outcome="refused"}"#;
            world.service().metric(name)
        };
        let (before, started) = (refused(), Instant::now());
        run.complete("success");
        assert!(eventually(|| refused() > before), "{name}");
        times.push((name, started.elapsed()));
        assert_eq!(pr.status(), Status::Failed, "{name}");
    }
    times
}

/// Posts spaces until the service answers, and returns the status.
fn send_endlessly(service: &str, path: &str, headers: &str, is_declared: bool) -> u16 {
    assert!(http::is_loopback(service));
    let host = service.trim_start_matches("http://");
    let spaces = " ".repeat(1 << 20);
    let (framing, piece) = match is_declared {
        true => (format!("content-length: {HUGE}"), spaces),
        false => (
            "transfer-encoding: chunked".into(),
            format!("{:x}\r\n{spaces}\r\n", spaces.len()),
        ),
    };
    let mut socket = &TcpStream::connect(host).unwrap();
    let head = format!("POST {path} HTTP/1.1\r\nhost: {host}\r\n{framing}\r\n{headers}\r\n\r\n");
    socket.write_all(head.as_bytes()).unwrap();
    let mut line = String::new();
    scope(|threads| {
        threads.spawn(move || while socket.write_all(piece.as_bytes()).is_ok() {});
        let _ = BufReader::new(socket).read_line(&mut line);
        let _ = socket.shutdown(Shutdown::Both);
    });
    let status = line.split(' ').nth(1).expect("there was no answer");
    status.parse().unwrap()
}

/// 10 GiB of spaces, deflated to about 10 MB.
struct Spaces {
    deflated: Vec<u8>,
    crc: u32,
}

impl Spaces {
    /// A block that ends in a full flush stands by itself, so one can be repeated.
    fn deflate() -> Self {
        const LAST_BLOCK: [u8; 2] = [3, 0];
        let (spaces, mut block) = (vec![b' '; 1 << 20], Vec::with_capacity(1 << 16));
        let mut compress = Compress::new(Compression::best(), false);
        let flushed = compress.compress_vec(&spaces, &mut block, FlushCompress::Full);
        assert!(flushed.is_ok() && compress.total_in() == 1 << 20);
        let (mut one, mut all, times) = (Crc::new(), Crc::new(), (HUGE >> 20) as usize);
        one.update(&spaces);
        (0..times).for_each(|_| all.combine(&one));
        Self {
            deflated: [block.repeat(times), LAST_BLOCK.into()].concat(),
            crc: all.sum(),
        }
    }

    fn gzip(&self) -> bytes::Bytes {
        let header = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];
        let trailer = fields(&[(self.crc.into(), 4), (HUGE, 4)]);
        [&header, &self.deflated[..], &trailer].concat().into()
    }

    /// An archive of one file, whose size it gives as `claimed`.
    fn zip(&self, claimed: u64) -> Vec<u8> {
        let (name, packed) = (&b"plan.json"[..], self.deflated.len() as u64);
        // Version, flags, method, time, CRC, two sizes that are in `zip64`, and two lengths.
        let method = fields(&[(45, 2), (0, 2), (8, 2), (0, 4), (self.crc.into(), 4)]);
        let sizes = fields(&[(u64::MAX, 8), (name.len() as u64, 2), (20, 2)]);
        let (common, zip64) = (
            [method, sizes].concat(),
            fields(&[(1, 2), (16, 2), (claimed, 8), (packed, 8)]),
        );
        let file = [b"PK\x03\x04", &common[..], name, &zip64, &self.deflated].concat();
        let index = [b"PK\x01\x02\x2d\0", &common[..], &[0; 14], name, &zip64].concat();
        let place = fields(&[(index.len() as u64, 4), (file.len() as u64, 4), (0, 2)]);
        [&file[..], &index, b"PK\x05\x06\0\0\0\0\x01\0\x01\0", &place].concat()
    }
}

/// Numbers in little-endian order, each with its width in bytes.
fn fields(numbers: &[(u64, usize)]) -> Vec<u8> {
    let bytes = |&(number, width): &(u64, usize)| number.to_le_bytes().into_iter().take(width);
    numbers.iter().flat_map(bytes).collect()
}
