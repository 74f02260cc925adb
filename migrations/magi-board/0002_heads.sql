-- The next message of a thread moves the thread's head, so that a post can be one statement.
{sqlite:
CREATE TRIGGER board_messages_move_head AFTER INSERT ON board_messages
BEGIN
    UPDATE board_threads SET n_messages = NEW.number, last_id = NEW.id, last_at = NEW.created_at, hash = NEW.hash
    WHERE thread = NEW.thread AND n_messages = NEW.number - 1;
END;
}
{postgres:
CREATE OR REPLACE FUNCTION board_move_head() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE board_threads SET n_messages = NEW.number, last_id = NEW.id, last_at = NEW.created_at, hash = NEW.hash
    WHERE thread = NEW.thread AND n_messages = NEW.number - 1;
    RETURN NULL;
END
$$;
CREATE TRIGGER board_messages_move_head AFTER INSERT ON board_messages
    FOR EACH ROW EXECUTE FUNCTION board_move_head();
}
