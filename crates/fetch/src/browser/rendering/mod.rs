//! Drawing a crawl's pages. A [`Renderer`] gives each page a tab; there `Tab::show` waits for it to
//! settle, while `Traffic::serve` has a [`Loader`] answer what it asks for.

mod browser;
mod error;
mod renderer;
mod tab;
mod traffic;

pub use error::RenderError;
pub use renderer::Renderer;
pub use tab::RenderedPage;
pub use traffic::Loader;
