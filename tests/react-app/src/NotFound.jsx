import Page from "./Page.jsx";

export default function NotFound() {
  return <Page title="Page not found" />;
}
