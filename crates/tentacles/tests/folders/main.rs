mod copies;
mod managing;
mod project;
mod scheduling;
mod watching;
mod writing;
