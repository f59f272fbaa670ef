export default function Page({ title, children }) {
  return (
    <main>
      <title>{title}</title>
      <h1>{title}</h1>
      {children}
    </main>
  );
}
