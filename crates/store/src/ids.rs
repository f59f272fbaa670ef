//! The ids that several areas refer to. Each is exported by the area that it belongs to.

use crate::sql::id_type;

id_type!(EntryId);
id_type!(FeedId);
id_type!(ProcessId);
id_type!(ReaderId);
