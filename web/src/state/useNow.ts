import { create } from "zustand";

/** The time, by one clock that all elapsed times share. */
export const useNow = create(() => Date.now());

setInterval(() => document.hidden || useNow.setState(Date.now(), true), 1000);
