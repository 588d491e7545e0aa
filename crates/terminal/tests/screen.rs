//! The screen by itself. `scripts/suites/screen` compares it with xterm.js.

use octodeck_terminal::{SCROLLBACK_LINES, Screen, Size};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const SMALL: Size = Size { cols: 10, rows: 4 };

/// What viewers are sent, and what the program is told.
fn feed(screen: &mut Screen, output: impl AsRef<[u8]>) -> (Vec<u8>, String) {
    let mut shown = Vec::new();
    let fed = screen.feed(output.as_ref(), |bytes| shown.extend(bytes));
    (shown, String::from_utf8(fed.replies).unwrap())
}

fn snapshot_of(size: Size, output: impl AsRef<[u8]>) -> String {
    let mut screen = Screen::new(size);
    feed(&mut screen, output);
    String::from_utf8(screen.snapshot()).unwrap()
}

#[test]
fn queries_are_answered_and_kept_from_viewers_however_they_are_cut() {
    let table = [
        ("\x1b[6n", "\x1b[1;2R"),
        ("\x1b[5n", "\x1b[0n"),
        ("\x1b[c", "\x1b[?6c"),
        ("\x1bZ", "\x1b[?6c"),
        ("\x1b[?2004$p", "\x1b[?2004;2$y"),
        ("\x1b[18t", "\x1b[8;4;10t"),
        ("\x1b[14t", "\x1b[4;64;80t"),
        ("\x1b]11;?\x07", "\x1b]11;rgb:0000/0000/0000\x07"),
        ("\x1b]4;196;?\x1b\\", "\x1b]4;196;rgb:ffff/0000/0000\x1b\\"),
        // The clipboard and the title are never read back, and these protocols are not spoken.
        ("\x1b]52;c;?\x07", ""),
        ("\x1b[21t", ""),
        ("\x1b[?u", ""),
        ("\x1b[>q", ""),
        ("\x1bP$qm\x1b\\", ""),
    ];
    for (query, answer) in table {
        let output = format!("a{query}b").into_bytes();
        for cut in 0..output.len() {
            let mut screen = Screen::new(SMALL);
            let (first, second) = (feed(&mut screen, &output[..cut]), feed(&mut screen, &output[cut..]));
            assert_eq!([first.0, second.0].concat(), b"ab", "{query:?}");
            assert_eq!(first.1 + &second.1, answer, "{query:?}");
        }
    }
}

#[test]
fn what_only_looks_like_a_query_is_shown() {
    for output in
        ["\x1b]0;what;?\x07", "\x1b[22;0t", "\x1b[>4;2m", "\x1b[2 q", "\x1b[u", "\x1b[2S", "\x1b[!p"]
    {
        assert_eq!(feed(&mut Screen::new(SMALL), output), (output.into(), String::new()));
    }
}

#[test]
fn a_query_inside_a_synchronized_update_is_answered_at_once() {
    assert_eq!(feed(&mut Screen::new(SMALL), "\x1b[?2026hab\x1b[6n").1, "\x1b[1;3R");
}

#[test]
fn a_program_cannot_make_the_screen_grow_without_bound() {
    let mut screen = Screen::new(SMALL);
    feed(&mut screen, "\x1b]0;");
    for _ in 0..40 {
        assert!(feed(&mut screen, [b'x'; 60_000]).0.is_empty());
    }
    let (shown, _) = feed(&mut screen, format!("\x07e{}", "\u{301}".repeat(1000)));
    assert!(shown.len() < 1 << 20);
    assert_eq!(screen.text(true).text, format!("e{}", "\u{301}".repeat(16)));
    assert_eq!(screen.title(), "");
}

#[test]
fn text_joins_wrapped_rows_and_keeps_the_scrollback_limit() {
    let mut screen = Screen::new(SMALL);
    feed(&mut screen, (0..6000).map(|number| format!("{number}\r\n")).collect::<String>());
    feed(&mut screen, "123456789日本  \r\n");
    assert_eq!(screen.text(false).text, "5999\n123456789日本");
    assert_eq!(screen.text(true).text.lines().count(), SCROLLBACK_LINES + 2);
}

#[test]
fn a_flood_ends_as_if_every_line_had_been_parsed() {
    let starts = ["", "old\x1b[2;5H\x1b[1;44m", "\x1b[2;3r", "\x1b[?1049h\x1b[4h", "\x1b(0\x1b[?7l"];
    let lines = ["plain\r\n", "\x1b[3mno reset\x1b[K\r\n", "\x1b[0;32mwraps over\t日本\x1b[4m\r\n", "x\n"];
    for (start, line) in starts.iter().flat_map(|start| lines.map(|line| (start, line))) {
        let pieces =
            [start.to_string(), "\x1b[7;35m\r".into(), line.repeat(3000), line.repeat(3000), "\r".into()];
        let mut eager = Screen::new(SMALL);
        for piece in &pieces {
            feed(&mut eager, piece);
            eager.text(false);
        }
        assert!(eager.snapshot() == snapshot_of(SMALL, pieces.concat()).as_bytes(), "{start:?} {line:?}");
    }
}

#[test]
fn a_flood_of_redraws_ends_as_if_it_had_come_in_small_pieces() {
    let row = |n: usize| format!("\x1b[?2026h\x1b[{};1H\x1b[3{}mrow {n}\x1b[K\x1b[?2026l", n % 3 + 1, n % 7);
    let frames: String = (0..2000).map(row).collect();
    let output = format!("\x1b[?2004h{frames}\x1b]0;busy\x07{frames}\x1b[6n{frames}\r\nlast\r\n{frames}");
    let [flooded, trickled] = [20_000, 100].map(|piece| {
        let mut screen = Screen::new(SMALL);
        let replies: String = output.as_bytes().chunks(piece).map(|it| feed(&mut screen, it).1).collect();
        assert_eq!((&*replies, screen.title(), screen.bracketed_paste()), ("\x1b[2;9R", "busy", true));
        screen.snapshot()
    });
    assert_eq!(flooded, trickled);
}

#[test]
fn in_origin_mode_a_restored_cursor_stays_in_the_region() {
    let restores = ["\x1b7\x1b[?6h\x1b8", "\x1b[?1049h\x1b[?6h\x1b[?1049l", "\x1b[?47h\x1b[?6h\x1b[?47l"];
    for restore in restores {
        let mut screen = Screen::new(SMALL);
        assert_eq!(feed(&mut screen, format!("\x1b[2;3r{restore}\x1b[6na")).1, "\x1b[1;1R", "{restore:?}");
        assert_eq!(screen.text(false).text, "\na", "{restore:?}");
    }
}

fn piece() -> impl Strategy<Value = String> {
    let fixed = "\r\n|\r|\n|\t|\x08|日|e\u{301}|🐙|\x1b7|\x1b8|\x1bM|\x1bH|\x1b(0|\x1b(B|\x1b)0|\x0e|\x0f|\x1b=|\x1b[4h|\
        \x1b[4l|\x1b]2;title\x07|\x1b]8;;https://example.com\x07|\x1b]8;;\x07|\x1b[38;2;1;2;3m|\x1b[4:3;58;5;9m";
    let (modes, pens) =
        (vec![1, 6, 7, 25, 47, 1002, 1006, 1049, 2004], vec![0, 1, 2, 4, 7, 9, 31, 42, 95, 104]);
    prop_oneof![
        4 => "[a-z ]{1,14}",
        4 => select(fixed.split('|').collect::<Vec<_>>()).prop_map(str::to_owned),
        2 => (0..5, "[ABCDEFGJKLMPSTXZ@bdg]").prop_map(|(count, action)| format!("\x1b[{count}{action}")),
        1 => (0..6, 0..12, "[Hr]").prop_map(|(first, second, action)| format!("\x1b[{first};{second}{action}")),
        1 => (select(modes), "[hl]").prop_map(|(mode, action)| format!("\x1b[?{mode}{action}")),
        2 => select(pens).prop_map(|pen| format!("\x1b[{pen}m")),
    ]
}

proptest! {
    // PROPTEST_RNG_SEED and PROPTEST_CASES try others.
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_replayed_snapshot_gives_the_same_screen(pieces in prop::collection::vec(piece(), 0..50)) {
        let (mut screen, mut replayed) = (Screen::new(SMALL), Screen::new(SMALL));
        feed(&mut screen, pieces.concat());
        let snapshot = screen.snapshot();
        prop_assert_eq!(&screen.snapshot(), &snapshot, "taking a snapshot changes nothing");
        feed(&mut replayed, "left over\x1b[?1049h\x1b[31m");
        feed(&mut replayed, &snapshot);
        prop_assert_eq!(replayed.text(true), screen.text(true));
    }

    #[test]
    fn text_in_one_go_is_as_text_by_the_character(pieces in prop::collection::vec(piece(), 0..50)) {
        let set_apart = |piece: &String| match piece.bytes().all(|byte| byte >= b' ') {
            true => piece.chars().flat_map(|letter| [letter, '\0']).collect(),
            false => piece.clone(),
        };
        prop_assert_eq!(snapshot_of(SMALL, pieces.concat()), snapshot_of(SMALL, pieces.iter().map(set_apart).collect::<String>()));
    }

    #[test]
    fn how_output_is_cut_makes_no_difference(
        pieces in prop::collection::vec(piece(), 0..50),
        chunk in 1..9usize,
    ) {
        let (output, mut screen) = (pieces.concat(), Screen::new(SMALL));
        let shown: Vec<_> = output.as_bytes().chunks(chunk).map(|bytes| feed(&mut screen, bytes).0).collect();
        prop_assert!(shown.iter().all(|bytes| str::from_utf8(bytes).is_ok()));
        prop_assert_eq!(shown.concat(), output.as_bytes());
        prop_assert_eq!(String::from_utf8(screen.snapshot()).unwrap(), snapshot_of(SMALL, output));
    }

    #[test]
    fn any_bytes_and_sizes_leave_a_screen_that_works(
        steps in prop::collection::vec((piece(), prop::collection::vec(any::<u8>(), 0..4), 0..14u16, 0..7u16), 0..30),
    ) {
        let mut screen = Screen::new(SMALL);
        for (piece, noise, cols, rows) in steps {
            screen.feed(&[piece.as_bytes(), &noise].concat(), |_| {});
            screen.resize(Size { cols, rows });
        }
        screen.snapshot();
        feed(&mut screen, "\x18\x1bcok");
        prop_assert_eq!(screen.text(true).text, "ok");
    }
}
