// The answers of src/view/program/. Addresses are "0x…" strings, and bytes are two hex digits each, in memory's order.

export interface Finding {
  at: number;
  thread: number;
  severity: string;
  message: string;
  file: string;
  line?: number;
  start: string; // of the bytes at fault
  size: number;
  notes: string[];
  related?: { message: string; file?: string; line?: number }[];
  help: string;
}

export interface Run {
  edition: number;
  first: number;
  file_of_main: string;
  is_checked: boolean;
  last: number;
  is_running: boolean;
  can_run_on: boolean;
  takes_input: boolean;
  needs_input: boolean;
  ending: string;
  marks: { kind: string; at: number; thread: number; text: string }[];
  findings: Finding[];
  samples: [at: number, accesses: number, misses: number][];
}

export interface Opening {
  at?: number;
  thread?: number;
  panes: string;
  is_pending: boolean;
  notice: string;
}

export interface Destination {
  at: number;
  thread: number;
  reason: "arrived" | "start" | "end" | "thread-ends" | "not-found" | "loader";
}

export interface Step {
  at: number;
  thread: number;
  depth: number;
  address: string;
  file: string;
  line: number;
}

export interface Place {
  at: number;
  thread: number;
  doing: string;
  threads: { id: number; process: number; name: string }[];
  frames: { call: number; function: string; file: string; line: number }[];
  users_call: number;
}

export interface Source {
  path: string;
  name: string;
  text: string | null;
  editable: boolean;
}

export interface Listing {
  function: string;
  marked: string | null;
  is_next: boolean;
  rows: { address: string; bytes: string; assembly: string; meaning: string; note: string; file: string; line: number }[];
}

export interface Register {
  name: string;
  bytes: string;
  note: string;
}

export interface Registers {
  general: Register[];
  vectors: Register[];
  flags: Register;
}

export interface Printed {
  at: number;
  thread: number;
  stream: string;
  text: string;
}

export interface Output {
  bytes_left_out: number;
  past: Printed[];
  future: Printed[];
}

export interface Value {
  address: string; // empty when it is not in memory
  size: number;
  bytes: string; // the first few
  validity?: string; // of each of those, when the run is checked: "." is fine, "u" undefined and "x" invalid
  name?: string;
  role?: string;
  type?: string;
  text?: string;
  note?: string;
  register?: string;
  operand?: string; // "-0x8(%rbp)"
  callee?: string; // of an argument that lies in its caller's frame
  unset?: boolean;
  damaged?: boolean;
  pointer?: { to: string; size: number; fault?: string };
  members?: Value[];
  elements?: Value[];
  more?: number; // elements or bytes that are left out
}

export interface Frame {
  call: number;
  function: string;
  library: boolean;
  convention: string;
  calls_left_out: number;
  slots: Value[];
  loose: Value[];
}

export interface Block {
  value: Value;
  freed: boolean;
  reached: boolean;
  born: number;
  site: string;
}

export interface Memory {
  stack_pointer: string;
  word_size: number;
  is_deeper: boolean;
  beyond: Value[];
  frames: Frame[];
  globals: Value[];
  globals_left_out: number;
  blocks: Block[];
  blocks_left_out: number;
  is_heap_known: boolean;
}

export interface Dump {
  rows: { address: string; bytes: string; validity?: string }[];
  address: string;
  size: number;
  is_chosen: boolean;
  name: string;
}

export interface CacheLevel {
  level: string;
  sets: number;
  ways: number;
  line: number;
  accesses: number;
  misses: number;
}

export interface LookUp {
  level: string;
  set: number;
  tag: string;
  hit: boolean;
  way: number | null;
  ways: ({ tag: string; dirty: boolean; age: number } | null)[];
  around: { first: number; sets: string[] };
}

export interface Access {
  at: number;
  address: string;
  physical: string;
  writes: boolean;
  name: string;
  look_ups: LookUp[];
}

export interface Caches {
  levels: CacheLevel[];
  accesses: Access[];
}

export interface ArrayMap {
  choices: { name: string; address: string; size: number }[];
  address: string;
  element_size: number;
  row_length: number;
  elements: number;
  rows: string[];
  accesses: number;
  misses: number;
  reached: number;
  is_complete: boolean;
}

export interface Region {
  start: string;
  pages: number;
  resident: number;
  name: string;
  rights: string;
  pages_per_cell: number;
  cells: string;
}

export interface Walk {
  address: string;
  tlbs: { level: string; set: number; tag: string; hit: boolean }[];
  levels: { table: string; index: number; entry: string }[];
  state: string;
  sharers: number[];
}

export interface Paging {
  regions: Region[];
  regions_left_out: number;
  is_chosen: boolean;
  name: string;
  walk: Walk;
}

export interface KernelLog {
  rows: { at: number; kind: string; thread: number; other: number; text: string }[];
  lanes: { thread: number; born: number; ended: number | null }[];
  is_full: boolean;
}

export interface Process {
  id: number;
  name: string;
  parent: number;
  group: number;
  threads: { id: number; state: string; pending: string[]; blocked: string[] }[];
  descriptors: { number: number; file: number }[];
}

export interface Kernel {
  log: KernelLog;
  processes: Process[];
  open_files: { id: number; mode: string; offset: number; references: number; vnode: string }[];
  vnodes: { id: string; name: string; note: string }[];
}

export interface GotSlot {
  title: string;
  address: string;
  size: number;
  value: string;
  is_bound: boolean;
  target: string;
  library: string;
}

export interface PltEntry {
  title: string;
  address: string;
  rows: { address: string; assembly: string; slot: string }[];
  slots: GotSlot[];
}

export interface Linking {
  file: string;
  entries: PltEntry[];
  entries_left_out: number;
  next: string;
  current: string;
  story: string;
}
