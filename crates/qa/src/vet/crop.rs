//! Pictures cut from a screenshot.

use std::io::BufReader;
use std::path::Path;

use png::{BitDepth, Decoder, Encoder, EncodingError, Limits, OutputInfo, Transformations};

use super::{Error, Rect, unusable};

/// The most memory that a decoded screenshot may take.
const SIZE_LIMIT: usize = 512 * 1024 * 1024;

pub(super) struct Screenshot {
    info: OutputInfo,
    pixels: Vec<u8>,
}

impl Screenshot {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let no_png = |why| unusable(path, &format_args!("it is no PNG picture ({why})"));
        let file = BufReader::new(fs_err::File::open(path)?);
        let mut decoder = Decoder::new_with_limits(file, Limits { bytes: SIZE_LIMIT });
        decoder.set_transformations(Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().map_err(no_png)?;
        let size = reader.output_buffer_size().filter(|&size| size <= SIZE_LIMIT);
        let mut pixels = vec![0; size.ok_or_else(|| unusable(path, &"the picture is too large"))?];
        let info = reader.next_frame(&mut pixels).map_err(no_png)?;
        Ok(Self { info, pixels })
    }

    /// The part inside `area` as a PNG file; `None` if the picture has no such part.
    pub(super) fn crop(&self, area: Rect) -> Result<Option<Vec<u8>>, EncodingError> {
        let [x, y, width, height] = area.pixels();
        let clip = |from: i32, length, end: u32| {
            let [from, to] =
                [from, from.saturating_add(length)].map(|at| u32::try_from(at).unwrap_or(0).min(end));
            (from as usize, to.saturating_sub(from))
        };
        let ((left, width), (top, height)) =
            (clip(x, width, self.info.width), clip(y, height, self.info.height));
        if width == 0 || height == 0 {
            return Ok(None);
        }
        let samples = self.info.color_type.samples();
        let rows = self.pixels.chunks(self.info.line_size).skip(top).take(height as usize);
        let rows: Vec<_> = rows.map(|row| &row[left * samples..][..width as usize * samples]).collect();

        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, width, height);
        encoder.set_color(self.info.color_type);
        encoder.set_depth(BitDepth::Eight);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&rows.concat())?;
        writer.finish()?;
        Ok(Some(file))
    }
}
