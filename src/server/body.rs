//! Reads bodies and archives, and refuses a large one before its memory is spent.

use std::io::{self, Cursor, Read};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use flate2::read::MultiGzDecoder;
use http::StatusCode;
use http_body_util::BodyExt;
use zip::ZipArchive;

use super::failure::{Failure, Result};

/// An archive is a file or two and their folders. This bounds what reading its index can cost.
const MAX_ARCHIVE_ENTRIES: usize = 1000;

/// Reads at most `limit` bytes within `patience`. `admit` may refuse each piece by its size.
pub async fn read(
    mut body: Body,
    limit: u64,
    patience: Duration,
    mut admit: impl FnMut(usize) -> Result<()>,
) -> Result<Vec<u8>> {
    if body.size_hint().lower() > limit {
        return Err(too_large(limit));
    }
    let mut bytes = Vec::new();
    let pieces = async {
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|_| Failure::bad_request("the body ends early"))?;
            let piece = frame.into_data().unwrap_or_default();
            let length = bytes.len() + piece.len();
            if length as u64 > limit {
                return Err(too_large(limit));
            }
            admit(piece.len())?;
            if length > bytes.capacity() {
                // Plain doubling could ask for twice the limit.
                bytes.reserve_exact((2 * length).min(limit as usize) - bytes.len());
            }
            bytes.extend_from_slice(&piece);
        }
        Ok(())
    };
    let too_slow = |_| {
        Failure::new(
            StatusCode::REQUEST_TIMEOUT,
            "the body took too long to arrive",
            "try again",
        )
    };
    tokio::time::timeout(patience, pieces)
        .await
        .map_err(too_slow)??;
    Ok(bytes)
}

pub fn gunzip(packed: &[u8], limit: u64) -> Result<Vec<u8>> {
    // The first pass only measures, so a body that unpacks to too much costs no memory.
    let mut reader = MultiGzDecoder::new(packed).take(limit + 1);
    let size = io::copy(&mut reader, &mut io::sink()).map_err(|_| damaged())?;
    unpack(MultiGzDecoder::new(packed), size, limit)
}

/// The one JSON file in an artifact. An artifact that was uploaded bare is that file.
pub fn unzip(packed: Vec<u8>, limit: u64) -> Result<Vec<u8>> {
    if !packed.starts_with(b"PK") {
        return Ok(packed);
    }
    let not_one = || {
        let help = "upload one file, the output of `planward review --format json`";
        Failure::new(
            StatusCode::UNPROCESSABLE_ENTITY,
            "the artifact does not hold exactly one JSON file",
            help,
        )
    };
    if memchr::memmem::find_iter(&packed, b"PK\x01\x02")
        .nth(MAX_ARCHIVE_ENTRIES)
        .is_some()
    {
        return Err(not_one());
    }
    let mut archive = ZipArchive::new(Cursor::new(packed)).map_err(|_| damaged())?;
    let is_json = |index: &usize| {
        let name = archive.name_for_index(*index);
        name.is_some_and(|name| name.is_ok_and(|name| name.to_ascii_lowercase().ends_with(".json")))
    };
    let [index] = (0..archive.len()).filter(is_json).collect::<Vec<_>>()[..] else {
        return Err(not_one());
    };
    let file = archive.by_index(index).map_err(|_| damaged())?;
    let size = file.size();
    unpack(file, size, limit)
}

/// Reads the `size` bytes that were promised, and refuses a reader that holds more.
fn unpack(reader: impl Read, size: u64, limit: u64) -> Result<Vec<u8>> {
    if size > limit {
        return Err(too_large(limit));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    match reader.take(size + 1).read_to_end(&mut bytes) {
        Ok(read) if read as u64 == size => Ok(bytes),
        _ => Err(damaged()),
    }
}

fn too_large(limit: u64) -> Failure {
    Failure::new(
        StatusCode::PAYLOAD_TOO_LARGE,
        format_args!("this is larger than the limit of {limit} bytes, unpacked"),
        "send a plan with `planward submit`, which sends only its review, or raise PLANWARD_MAX_PLAN_SIZE",
    )
}

fn damaged() -> Failure {
    Failure::new(
        StatusCode::BAD_REQUEST,
        "the compressed data is damaged",
        "pack and send it again",
    )
}
