//! The terminal: lines that scroll by, above one that a person can type in.

use std::io::{self, Write};
use std::sync::mpsc;

use rustyline::error::ReadlineError;
use rustyline::{DefaultEditor, ExternalPrinter};

use super::Input;
use crate::typing::keyless;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Plain,
    Faint,
    Bold,
    Alert,
}

pub(super) struct Console {
    printer: Box<dyn ExternalPrinter>,
}

impl Console {
    pub(super) fn open(inputs: mpsc::Sender<Input>) -> Result<Self> {
        let cannot = |error| Error::Breakdown(format!("The terminal cannot be used: {error}"));
        let mut editor = DefaultEditor::new().map_err(cannot)?;
        let printer = Box::new(editor.create_external_printer().map_err(cannot)?);
        std::thread::spawn(move || {
            loop {
                let input = match editor.readline("> ") {
                    Ok(line) if line.trim().is_empty() => continue,
                    Ok(line) => {
                        let _ = editor.add_history_entry(&line);
                        Input::Typed(line.trim().to_owned())
                    }
                    Err(ReadlineError::Interrupted) => Input::Interrupt,
                    Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => continue,
                    Err(_) => break,
                };
                let _ = inputs.send(input);
            }
            inputs.send(Input::Quit).ok()
        });
        Ok(Self { printer })
    }

    /// Whatever the text holds, it only shows.
    pub(super) fn show(&mut self, style: Style, text: &str) {
        let code = match style {
            Style::Plain => 0,
            Style::Faint => 2,
            Style::Bold => 1,
            Style::Alert => 33,
        };
        let _ = self.printer.print(format!("\x1b[{code}m{}\x1b[0m\n", keyless(text)));
    }

    pub(super) fn close(mut self, last_words: Option<&str>) {
        if let Some(words) = last_words {
            self.show(Style::Alert, words);
            // The printer queues one text, so it takes the second of these only once the words are out.
            (0..2).for_each(|_| self.show(Style::Plain, ""));
        }
        let _ = io::stdout().flush();
    }
}
