//! Any output, cut anywhere and with a resize, leaves a screen whose snapshot replays to the same text.
#![no_main]

use octodeck_terminal::{Screen, Size};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [shape, chunk, output @ ..] = bytes else { return };
    let mut screen = Screen::new(Size { cols: 10, rows: 4 });
    let (before, after) = output.split_at(output.len() / 2);
    for (half, size) in
        [(before, Size { cols: (shape & 15).into(), rows: (shape >> 4).into() }), (after, screen.size())]
    {
        for piece in half.chunks(usize::from(*chunk) + 1) {
            screen.feed(piece, |_| {});
        }
        screen.resize(size);
    }
    let mut replayed = Screen::new(screen.size());
    let fed = replayed.feed(&screen.snapshot(), |_| {});
    assert!(fed.replies.is_empty(), "a snapshot asks nothing");
    assert_eq!(replayed.text(true), screen.text(true));
});
