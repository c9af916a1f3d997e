//! Reads macOS's record of how a process was started, which takes the place of `/proc`.

/// `KERN_PROCARGS2`: the number of arguments, the executable's path, padding, the arguments and the environment.
#[derive(Debug, PartialEq, Eq)]
pub(in crate::sys) struct StartBlock<'a> {
    pub arguments: Vec<&'a [u8]>,
    pub variables: Vec<&'a [u8]>,
}

impl<'a> StartBlock<'a> {
    pub(in crate::sys) fn parse(block: &'a [u8]) -> Option<Self> {
        let (count, strings) = block.split_first_chunk()?;
        let after_path = strings.split(|&byte| byte == 0).skip(1);
        let mut strings = after_path.skip_while(|padding| padding.is_empty());
        let arguments = strings.by_ref().take(u32::from_ne_bytes(*count) as usize).collect();
        Some(Self { arguments, variables: strings.filter(|entry| !entry.is_empty()).collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_argument_is_never_taken_for_a_variable() {
        let block = [&3_u32.to_ne_bytes()[..], b"/bin/env\0\0\0\0env\0\0A=1\0B=2\0\0\0"].concat();
        let expected = StartBlock { arguments: vec![b"env", b"", b"A=1"], variables: vec![b"B=2"] };
        assert_eq!(StartBlock::parse(&block), Some(expected));
        assert_eq!(StartBlock::parse(&block[..2]), None);
    }
}
