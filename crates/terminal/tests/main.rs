mod fixture;
mod lifecycle;
mod messages;
mod protocol;
mod screen;
mod viewers;
