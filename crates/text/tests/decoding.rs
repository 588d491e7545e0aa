use std::fs;
use std::process::Command;

use octodeck_text::{Cause, DecodeError, Encoding, decode};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

#[test]
fn utf_8_and_what_a_byte_order_mark_names_are_read() {
    for (bytes, encoding) in [
        (&b"\xC3\xA9\n"[..], Encoding::Utf8),
        (b"\xEF\xBB\xBF\xC3\xA9\n", Encoding::Utf8WithBom),
        (b"\xFF\xFE\xE9\0\n\0", Encoding::Utf16Le),
        (b"\xFE\xFF\0\xE9\0\n", Encoding::Utf16Be),
    ] {
        assert_eq!(decode(bytes).unwrap(), ("é\n".to_owned(), encoding));
    }
}

#[test]
fn anything_else_is_refused_with_its_line_and_cause() {
    for (what, bytes, line, cause) in [
        ("Windows-1252", &b"a\r\ncaf\xE9\r\n"[..], 2, Cause::NotUtf8(0xE9)),
        ("Shift-JIS", b"a\rb\r\x93\xFA\x96\x7B", 3, Cause::NotUtf8(0x93)),
        ("GBK", b"\xD6\xD0\xCE\xC4", 1, Cause::NotUtf8(0xD6)),
        ("Windows-1251", b"\n\n\xC4\xE0", 3, Cause::NotUtf8(0xC4)),
        ("a stray byte", b"\xEF\xBB\xBF\xC3\xA9\n5 \xB5m", 2, Cause::NotUtf8(0xB5)),
        ("a cut character", b"a\n\xE6\x97", 2, Cause::NotUtf8(0xE6)),
        ("UTF-16 with no mark", b"-\0 \0\xE9\0", 1, Cause::Nul),
        ("UTF-32", b"\xFF\xFE\0\0a\0\0\0", 1, Cause::Nul),
        ("an odd length", b"\xFF\xFE\n\0 ", 2, Cause::NotUtf16),
        ("half a pair", b"\xFF\xFE\x00\xD8", 1, Cause::NotUtf16),
    ] {
        assert_eq!(decode(bytes), Err(DecodeError { line, cause }), "{what}");
    }
}

#[test]
fn the_command_in_the_hint_converts_the_file_behind_a_link() {
    let scratch = tempfile::tempdir().unwrap();
    let (file, link) = (scratch.path().join("tasks.md"), scratch.path().join("it's $HOME.md"));
    fs::write(&file, b"\x93\xFA\x96\x7B\n").unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    let hint = decode(&fs::read(&link).unwrap()).unwrap_err().hint(&link);
    let command = hint.split('`').nth(1).unwrap().replace("ENCODING", "SHIFT_JIS");
    assert!(Command::new("sh").args(["-c", &command]).status().unwrap().success());
    assert_eq!(fs::read_to_string(&file).unwrap(), "日本\n");
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 2);
}

proptest! {
    #![proptest_config(Config { cases: 2_000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn whatever_decodes_encodes_to_the_same_bytes(
        start in select(vec![&b""[..], b"\xFF\xFE", b"\xFE\xFF", b"\xEF\xBB\xBF"]),
        rest in prop::collection::vec(any::<u8>(), 0..8),
    ) {
        let bytes = [start, &rest].concat();
        if let Ok((text, encoding)) = decode(&bytes) {
            prop_assert_eq!(encoding.encode(&text), bytes);
        }
    }
}
