-- The next message of a thread moves the thread's head, so that a post can be one statement.
CREATE TRIGGER board_messages_move_head AFTER INSERT ON board_messages
BEGIN
    UPDATE board_threads SET n_messages = NEW.number, last_id = NEW.id, last_at = NEW.created_at, hash = NEW.hash
    WHERE thread = NEW.thread AND n_messages = NEW.number - 1;
END;
