//! Stages' logs, stored in pieces so that any range can be read from any machine.

use std::collections::HashMap;

use mcp_core::store::{Connection, Row, ToParam, Transaction};
use mcp_core::{Result, params};

/// Pieces that follow each other are joined up to this size.
const PIECE_BYTES: usize = 64 << 10;

#[derive(Clone, Debug)]
pub(in crate::run) struct Piece {
    /// Orders the pieces of a whole run.
    pub(in crate::run) number: u64,
    pub(in crate::run) stage: String,
    pub(in crate::run) start: u64,
    pub(in crate::run) end: u64,
    pub(in crate::run) content: String,
}

/// Gathers what a run's stages print, until its owner stores it.
#[derive(Default)]
pub(in crate::run) struct Writer {
    last_number: u64,
    ends: HashMap<String, u64>,
    unsaved: Vec<Piece>,
}

impl Writer {
    /// Goes on where the run's last owner stopped.
    pub(in crate::run) async fn resume(connection: &mut Connection, run: &str) -> Result<Self> {
        let sql = "SELECT stage, MAX(end_byte), MAX(number) FROM dag_logs WHERE run_id = $1 GROUP BY stage";
        let mut writer = Self::default();
        for row in connection.all(sql, params![run]).await? {
            writer.ends.insert(row.at(0)?, row.at(1)?);
            writer.last_number = writer.last_number.max(row.at(2)?);
        }
        Ok(writer)
    }

    pub(in crate::run) fn push(&mut self, stage: &str, content: String) {
        let end = self.ends.entry(stage.to_owned()).or_default();
        let start = *end;
        *end += content.len() as u64;
        match self.unsaved.last_mut() {
            Some(last) if last.stage == stage && last.content.len() + content.len() <= PIECE_BYTES => {
                last.content.push_str(&content);
                last.end = *end;
            }
            _ => {
                self.last_number += 1;
                self.unsaved.push(Piece {
                    number: self.last_number,
                    stage: stage.to_owned(),
                    start,
                    end: *end,
                    content,
                });
            }
        }
    }

    pub(in crate::run) fn unsaved_bytes(&self) -> usize {
        self.unsaved.iter().map(|piece| piece.content.len()).sum()
    }

    /// It is safe to repeat, for when it is unknown whether a commit went through.
    pub(in crate::run) async fn write(&self, transaction: &mut Transaction, run: &str) -> Result<()> {
        let mut cells = Vec::new();
        for Piece { number, stage, start, end, content } in &self.unsaved {
            cells.extend([
                run.to_param(),
                number.to_param(),
                stage.to_param(),
                start.to_param(),
                end.to_param(),
                content.to_param(),
            ]);
        }
        let head = "INSERT INTO dag_logs (run_id, number, stage, start_byte, end_byte, content)";
        transaction.insert_many(head, 6, &cells, "ON CONFLICT DO NOTHING").await.map(drop)
    }

    pub(in crate::run) fn mark_saved(&mut self) {
        self.unsaved.clear();
    }
}

pub(in crate::run) async fn size(connection: &mut Connection, run: &str, stage: &str) -> Result<u64> {
    let sql = "SELECT COALESCE(MAX(end_byte), 0) FROM dag_logs WHERE run_id = $1 AND stage = $2";
    connection.scalar(sql, params![run, stage]).await
}

/// The pieces of a stage's log that touch the bytes `from..to`.
pub(in crate::run) async fn covering(
    connection: &mut Connection,
    run: &str,
    stage: &str,
    from: u64,
    to: u64,
) -> Result<Vec<Piece>> {
    let sql = "SELECT number, stage, start_byte, end_byte, content FROM dag_logs \
               WHERE run_id = $1 AND stage = $2 AND end_byte > $3 AND start_byte < $4 ORDER BY end_byte";
    connection.all(sql, params![run, stage, from, to]).await?.iter().map(decode).collect()
}

/// The next few pieces of all a run's logs, in the order in which they were written.
#[cfg(feature = "cli")]
pub(in crate::run) async fn after(connection: &mut Connection, run: &str, number: u64) -> Result<Vec<Piece>> {
    let sql = "SELECT number, stage, start_byte, end_byte, content FROM dag_logs \
               WHERE run_id = $1 AND number > $2 ORDER BY number LIMIT 64";
    connection.all(sql, params![run, number]).await?.iter().map(decode).collect()
}

fn decode(row: &Row) -> Result<Piece> {
    Ok(Piece { number: row.at(0)?, stage: row.at(1)?, start: row.at(2)?, end: row.at(3)?, content: row.at(4)? })
}
