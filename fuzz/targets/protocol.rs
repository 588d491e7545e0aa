//! Any bytes after a greeting decode or are refused, and what decodes survives another round trip.
#![no_main]

use std::fmt::Debug;

use octodeck_terminal::protocol::{Decoder, FromHolder, Message, ToHolder};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [mut to_holder, mut from_holder] = [greeted(), greeted()];
    for chunk in bytes.chunks(7) {
        to_holder.push(chunk);
        while let Ok(Some(message)) = to_holder.next_message::<ToHolder>() {
            assert_decodes_to(&message.to_frame(), message);
        }
        from_holder.push(chunk);
        while let Ok(Some(message)) = from_holder.next_message::<FromHolder>() {
            assert_decodes_to(&message.to_frame(), message);
        }
    }
});

fn greeted() -> Decoder {
    let mut decoder = Decoder::default();
    decoder.push(&ToHolder::Hello.to_frame());
    decoder
}

fn assert_decodes_to<'a, M: Message<'a> + PartialEq + Debug>(frame: &'a [u8], message: M) {
    assert_eq!(M::decode(frame[0], &frame[5..]).unwrap(), Some(message));
}
