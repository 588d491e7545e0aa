mod copies;
mod managing;
mod project;
mod watching;
mod writing;
