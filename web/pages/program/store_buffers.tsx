// The stores that threads have made and that memory does not show yet.
import type { StoreBuffer } from "../../program.generated";
import { tr } from "../../frame/messages";

function Buffer({ buffer }: { buffer: StoreBuffer }) {
  return (
    <div class="store-buffer">
      <h3>{tr("Thread {}'s store buffer", buffer.thread)}</h3>
      <div class="queue">
        <small>{tr("to memory")} ←</small>
        {buffer.stores.map(({ address, name, value, in_memory, place }) => (
          <div class="store" title={address}>
            <code>
              {name || address} = {value}
            </code>
            <small>{tr("others read {}", in_memory)}</small>
            <small>{place}</small>
          </div>
        ))}
        {buffer.more > 0 && <small>{tr("and {} more", buffer.more)}</small>}
      </div>
    </div>
  );
}

export function StoreBuffers({ buffers }: { buffers: StoreBuffer[] }) {
  if (buffers.length === 0) return null;
  return (
    <div class="store-buffers">
      {buffers.map((buffer) => (
        <Buffer buffer={buffer} />
      ))}
      <small>
        {tr("A thread reads its own buffered stores. The other threads, and the other panes, see only memory.")}
      </small>
    </div>
  );
}
