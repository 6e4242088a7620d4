// The story of a crash, a hang or a mistake that the checker found, under the code that it is about.
import { findingsHere } from "./focus";

export function Findings() {
  return findingsHere.value.map((finding) => (
    <div class="finding" role="alert">
      <strong>{finding.message}</strong>
      {finding.notes.map((note) => (
        <p>{note}</p>
      ))}
      {finding.related.map(({ message, place }) => (
        <p>
          {message} {place && <code>{place}</code>}
        </p>
      ))}
      {finding.help && <p class="good">{finding.help}</p>}
    </div>
  ));
}
