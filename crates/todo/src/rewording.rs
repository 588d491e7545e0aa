//! Whether a new text is clearly an old one, reworded.

/// Comparing each with each is bounded, so that a list which was replaced wholesale stays cheap.
const MAX_CANDIDATES: usize = 16;
const ALIKE: f32 = 0.6;
/// How far ahead of the next best a match must be.
const CLEAR_LEAD: f32 = 0.1;

/// The pairs of positions whose texts are alike, and more so than either is to any other.
pub(crate) fn clear_pairs(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    if old.len().max(new.len()) > MAX_CANDIDATES {
        return Vec::new();
    }
    let new: Vec<_> = new.iter().map(|text| Wording::of(text)).collect();
    let scores: Vec<Vec<f32>> = old
        .iter()
        .map(|text| Wording::of(text))
        .map(|old| new.iter().map(|new| old.likeness(new)).collect())
        .collect();
    let is_clear = |&(row, column): &(usize, usize)| {
        let near = |score: f32| score + CLEAR_LEAD > scores[row][column];
        scores[row][column] >= ALIKE
            && scores[row].iter().filter(|&&score| near(score)).count() == 1
            && scores.iter().filter(|other| near(other[column])).count() == 1
    };
    (0..old.len()).flat_map(|row| (0..new.len()).map(move |column| (row, column))).filter(is_clear).collect()
}

/// Lower-case words in order. In scripts written without spaces, each character is a word.
struct Wording {
    words: Vec<String>,
    sorted: Vec<String>,
}

impl Wording {
    fn of(text: &str) -> Self {
        let mut spaced = String::new();
        for next in text.chars().take(crate::MAX_TEXT_CHARS).flat_map(char::to_lowercase) {
            match next {
                _ if !next.is_alphanumeric() => spaced.push(' '),
                '\u{2E80}'.. => spaced.extend([' ', next, ' ']),
                _ => spaced.push(next),
            }
        }
        let words: Vec<_> = spaced.split_whitespace().map(str::to_owned).collect();
        let mut sorted = words.clone();
        sorted.sort_unstable();
        Self { words, sorted }
    }

    /// From 0 to 1.
    fn likeness(&self, other: &Self) -> f32 {
        let (mut theirs, mut shared) = (other.sorted.iter().peekable(), 0);
        for word in &self.sorted {
            while theirs.next_if(|their| *their < word).is_some() {}
            shared += usize::from(theirs.next_if_eq(&word).is_some());
        }
        let overlap = (2 * shared) as f32 / (self.words.len() + other.words.len()).max(1) as f32;
        let mut differing = self.words.iter().zip(&other.words).filter(|(ours, theirs)| ours != theirs);
        match (differing.next(), differing.next()) {
            // One goes on where the other ends.
            (None, _) if shared > 1 => overlap.max(0.7),
            (Some((ours, theirs)), None)
                if self.words.len() == other.words.len() && is_typo(ours, theirs) =>
            {
                0.95
            }
            _ => overlap,
        }
    }
}

/// One letter added, dropped or changed, or two swapped, in a word long enough to stay itself.
fn is_typo(first: &str, second: &str) -> bool {
    let (first, second): (Vec<_>, Vec<_>) = (first.chars().collect(), second.chars().collect());
    let head = first.iter().zip(&second).take_while(|(a, b)| a == b).count();
    let tail =
        first[head..].iter().rev().zip(second[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (ours, theirs) = (&first[head..first.len() - tail], &second[head..second.len() - tail]);
    let is_small = ours.len().max(theirs.len()) == 1 || (ours.len() == 2 && ours.iter().rev().eq(theirs));
    is_small && head + tail >= 5 && ours.iter().chain(theirs).all(|next| next.is_alphabetic())
}
