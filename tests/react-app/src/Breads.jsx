import { Link } from "react-router-dom";

import Page from "./Page.jsx";
import { useJson } from "./useJson.js";

export default function Breads() {
  const breads = useJson("/api/breads.json");
  return (
    <Page title="Our breads">
      {breads?.map(({ slug, name }) => (
        <p key={slug}>
          <Link to={`/breads/${slug}`}>{name}</Link>
        </p>
      ))}
    </Page>
  );
}
