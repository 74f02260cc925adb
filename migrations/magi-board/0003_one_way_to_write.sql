-- The write that adds a message also moves its thread's head.
{sqlite: DROP TRIGGER board_messages_move_head;}
{postgres: DROP FUNCTION board_move_head() CASCADE;}
-- A process of version 0.1.0 that is still running relies on that trigger, and would now fork the chains. Without the
-- column that it reads, its posts fail instead.
ALTER TABLE board_threads RENAME COLUMN hash TO last_hash;
