import { Link, useParams } from "react-router-dom";

import Page from "./Page.jsx";
import { useJson } from "./useJson.js";

// Half of the breads are linked only from the one before, so a lost request loses pages.
export default function Bread() {
  const bread = useJson(`/api/breads/${useParams().slug}.json`);
  if (!bread) return <p>Loading…</p>;
  return (
    <Page title={bread.name}>
      <Link to={`/breads/${bread.next}`}>The next bread</Link>
    </Page>
  );
}
