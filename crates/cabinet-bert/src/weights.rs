//! Reads tensors from a safetensors file one at a time, so that the file is never in memory whole.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use safetensors::tensor::{Dtype, Metadata};

pub(crate) struct Weights {
    file: File,
    tensors: Metadata,
    data_start: u64,
}

impl Weights {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let mut header_length = [0; 8];
        file.read_exact(&mut header_length)?;
        let header_length = u64::from_le_bytes(header_length);
        let tensors: Metadata = serde_json::from_reader(io::BufReader::new((&file).take(header_length)))?;
        let data_start = header_length.saturating_add(8);
        if file.metadata()?.len() != data_start.saturating_add(tensors.data_len() as u64) {
            return Err(io::Error::other("model.safetensors is incomplete"));
        }
        Ok(Self { file, tensors, data_start })
    }

    /// The whole of the tensor `name`, which must have this shape.
    pub(crate) fn tensor(&mut self, name: &str, shape: &[usize]) -> io::Result<Vec<f32>> {
        let start = self.locate(name, shape)?;
        self.read(start, shape.iter().product())
    }

    /// Where in the file the tensor `name` starts. It must have this shape.
    pub(crate) fn locate(&self, name: &str, shape: &[usize]) -> io::Result<u64> {
        // A model with a head on top keeps the encoder's tensors under a prefix.
        match self.tensors.info(name).or_else(|| self.tensors.info(&format!("bert.{name}"))) {
            Some(tensor) if tensor.dtype == Dtype::F32 && tensor.shape == shape => {
                Ok(self.data_start + tensor.data_offsets.0 as u64)
            }
            _ => Err(io::Error::other(format!("model.safetensors has no float32 tensor {name} of shape {shape:?}"))),
        }
    }

    /// Bytes from all over the file: enough to tell two models apart, without the time that hashing it would take.
    pub(crate) fn sample(&mut self) -> io::Result<Vec<u8>> {
        let mut sample = Vec::new();
        for part in 0..256 {
            self.file.seek(SeekFrom::Start(self.data_start + self.tensors.data_len() as u64 / 256 * part))?;
            (&self.file).take(64).read_to_end(&mut sample)?;
        }
        Ok(sample)
    }

    pub(crate) fn read(&mut self, start: u64, count: usize) -> io::Result<Vec<f32>> {
        let mut bytes = vec![0; count * size_of::<f32>()];
        self.file.seek(SeekFrom::Start(start))?;
        self.file.read_exact(&mut bytes)?;
        Ok(bytes.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value)).collect())
    }
}
