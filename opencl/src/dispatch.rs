//! The table through which the ICD loader calls the driver, and the symbols by which it finds that.

use std::ffi::{c_char, c_void};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{cl_int, cl_platform_id, cl_platform_info, cl_uint};

use crate::ffi::entry::{Absent, command, create, query, silent, status};
use crate::ffi::{release, retain};
use crate::{
    arguments, build, context, device, event, image, kernel, launch, map, memory, platform,
    program, queue, sampler, svm, transfer,
};

pub(crate) static TABLE: cl_icd_dispatch = cl_icd_dispatch {
    clGetPlatformIDs: status(platform::clGetPlatformIDs),
    clGetPlatformInfo: query(platform::clGetPlatformInfo),
    clGetDeviceIDs: status(platform::clGetDeviceIDs),
    clUnloadCompiler: status(platform::clUnloadCompiler),
    clUnloadPlatformCompiler: status(platform::clUnloadPlatformCompiler),
    clGetExtensionFunctionAddress: silent(platform::clGetExtensionFunctionAddress),
    clGetExtensionFunctionAddressForPlatform: silent(
        platform::clGetExtensionFunctionAddressForPlatform,
    ),

    clGetDeviceInfo: query(device::clGetDeviceInfo),
    clCreateSubDevices: status(device::clCreateSubDevices),
    clRetainDevice: status(device::clRetainDevice),
    clReleaseDevice: status(device::clRetainDevice),
    clGetDeviceAndHostTimer: status(device::clGetDeviceAndHostTimer),
    clGetHostTimer: status(device::clGetHostTimer),

    clCreateContext: create(context::clCreateContext),
    clCreateContextFromType: create(context::clCreateContextFromType),
    clRetainContext: status(retain::<context::Context>),
    clReleaseContext: status(release::<context::Context>),
    clGetContextInfo: query(context::clGetContextInfo),
    clSetContextDestructorCallback: status(context::clSetContextDestructorCallback),

    clCreateCommandQueue: create(queue::clCreateCommandQueue),
    clCreateCommandQueueWithProperties: create(queue::clCreateCommandQueueWithProperties),
    clRetainCommandQueue: status(retain::<queue::Queue>),
    clReleaseCommandQueue: status(release::<queue::Queue>),
    clGetCommandQueueInfo: query(queue::clGetCommandQueueInfo),
    clSetDefaultDeviceCommandQueue: status(queue::clSetDefaultDeviceCommandQueue),
    clFlush: status(queue::clFlush),
    clFinish: status(queue::clFinish),
    clEnqueueMarker: status(queue::clEnqueueMarker),
    clEnqueueBarrier: status(queue::clEnqueueBarrier),
    clEnqueueWaitForEvents: status(queue::clEnqueueWaitForEvents),
    clEnqueueMarkerWithWaitList: command(queue::clEnqueueMarkerWithWaitList),
    clEnqueueBarrierWithWaitList: command(queue::clEnqueueBarrierWithWaitList),

    clCreateUserEvent: create(event::clCreateUserEvent),
    clSetUserEventStatus: status(event::clSetUserEventStatus),
    clRetainEvent: status(retain::<event::Event>),
    clReleaseEvent: status(release::<event::Event>),
    clWaitForEvents: status(event::clWaitForEvents),
    clSetEventCallback: status(event::clSetEventCallback),
    clGetEventInfo: query(event::clGetEventInfo),
    clGetEventProfilingInfo: query(event::clGetEventProfilingInfo),

    clCreateBuffer: create(memory::clCreateBuffer),
    clCreateBufferWithProperties: create(memory::clCreateBufferWithProperties),
    clCreateSubBuffer: create(memory::clCreateSubBuffer),
    clCreatePipe: create(memory::clCreatePipe),
    clRetainMemObject: status(retain::<memory::Memory>),
    clReleaseMemObject: status(release::<memory::Memory>),
    clGetMemObjectInfo: query(memory::clGetMemObjectInfo),
    clGetPipeInfo: query(memory::clGetPipeInfo),
    clSetMemObjectDestructorCallback: status(memory::clSetMemObjectDestructorCallback),
    clEnqueueMigrateMemObjects: command(memory::clEnqueueMigrateMemObjects),

    clCreateImage: create(image::clCreateImage),
    clCreateImageWithProperties: create(image::clCreateImageWithProperties),
    clCreateImage2D: create(image::clCreateImage2D),
    clCreateImage3D: create(image::clCreateImage3D),
    clGetSupportedImageFormats: status(image::clGetSupportedImageFormats),
    clGetImageInfo: query(image::clGetImageInfo),

    clCreateSampler: create(sampler::clCreateSampler),
    clCreateSamplerWithProperties: create(sampler::clCreateSamplerWithProperties),
    clRetainSampler: status(retain::<sampler::Sampler>),
    clReleaseSampler: status(release::<sampler::Sampler>),
    clGetSamplerInfo: query(sampler::clGetSamplerInfo),

    clEnqueueReadBuffer: command(transfer::clEnqueueReadBuffer),
    clEnqueueWriteBuffer: command(transfer::clEnqueueWriteBuffer),
    clEnqueueCopyBuffer: command(transfer::clEnqueueCopyBuffer),
    clEnqueueFillBuffer: command(transfer::clEnqueueFillBuffer),
    clEnqueueReadBufferRect: command(transfer::clEnqueueReadBufferRect),
    clEnqueueWriteBufferRect: command(transfer::clEnqueueWriteBufferRect),
    clEnqueueCopyBufferRect: command(transfer::clEnqueueCopyBufferRect),
    clEnqueueReadImage: command(transfer::clEnqueueReadImage),
    clEnqueueWriteImage: command(transfer::clEnqueueWriteImage),
    clEnqueueCopyImage: command(transfer::clEnqueueCopyImage),
    clEnqueueFillImage: command(transfer::clEnqueueFillImage),
    clEnqueueCopyImageToBuffer: command(transfer::clEnqueueCopyImageToBuffer),
    clEnqueueCopyBufferToImage: command(transfer::clEnqueueCopyBufferToImage),

    clEnqueueMapBuffer: create(map::clEnqueueMapBuffer),
    clEnqueueMapImage: create(map::clEnqueueMapImage),
    clEnqueueUnmapMemObject: command(map::clEnqueueUnmapMemObject),

    clSVMAlloc: silent(svm::clSVMAlloc),
    clSVMFree: silent(svm::clSVMFree),
    clEnqueueSVMFree: command(svm::clEnqueueSVMFree),
    clEnqueueSVMMemcpy: command(svm::clEnqueueSVMMemcpy),
    clEnqueueSVMMemFill: command(svm::clEnqueueSVMMemFill),
    clEnqueueSVMMap: command(svm::clEnqueueSVMMap),
    clEnqueueSVMUnmap: command(svm::clEnqueueSVMUnmap),
    clEnqueueSVMMigrateMem: command(svm::clEnqueueSVMMigrateMem),

    clCreateProgramWithSource: create(program::clCreateProgramWithSource),
    clCreateProgramWithBinary: create(program::clCreateProgramWithBinary),
    clCreateProgramWithIL: create(program::clCreateProgramWithIL),
    clCreateProgramWithBuiltInKernels: create(program::clCreateProgramWithBuiltInKernels),
    clSetProgramSpecializationConstant: status(program::clSetProgramSpecializationConstant),
    clRetainProgram: status(retain::<program::Program>),
    clReleaseProgram: status(release::<program::Program>),
    clGetProgramInfo: query(program::clGetProgramInfo),
    clGetProgramBuildInfo: query(program::clGetProgramBuildInfo),

    clBuildProgram: status(build::clBuildProgram),
    clCompileProgram: status(build::clCompileProgram),
    clLinkProgram: Some(build::link_entry),

    clCreateKernel: create(kernel::clCreateKernel),
    clCreateKernelsInProgram: status(kernel::clCreateKernelsInProgram),
    clCloneKernel: create(kernel::clCloneKernel),
    clRetainKernel: status(retain::<kernel::Kernel>),
    clReleaseKernel: status(release::<kernel::Kernel>),
    clGetKernelInfo: query(kernel::clGetKernelInfo),
    clGetKernelArgInfo: query(kernel::clGetKernelArgInfo),
    clGetKernelWorkGroupInfo: query(kernel::clGetKernelWorkGroupInfo),
    clGetKernelSubGroupInfo: query(kernel::clGetKernelSubGroupInfo),
    clGetKernelSubGroupInfoKHR: query(kernel::clGetKernelSubGroupInfo),

    clSetKernelArg: status(arguments::clSetKernelArg),
    clSetKernelArgSVMPointer: status(arguments::clSetKernelArgSVMPointer),
    clSetKernelExecInfo: status(arguments::clSetKernelExecInfo),
    clEnqueueNDRangeKernel: command(launch::clEnqueueNDRangeKernel),
    clEnqueueTask: command(launch::clEnqueueTask),

    clSetCommandQueueProperty: Absent::ABSENT,
    clSetProgramReleaseCallback: Absent::ABSENT,
    clEnqueueNativeKernel: Absent::ABSENT,
    clCreateSubDevicesEXT: Absent::ABSENT,
    clRetainDeviceEXT: Absent::ABSENT,
    clReleaseDeviceEXT: Absent::ABSENT,
    clCreateFromGLBuffer: Absent::ABSENT,
    clCreateFromGLTexture: Absent::ABSENT,
    clCreateFromGLTexture2D: Absent::ABSENT,
    clCreateFromGLTexture3D: Absent::ABSENT,
    clCreateFromGLRenderbuffer: Absent::ABSENT,
    clGetGLObjectInfo: Absent::ABSENT,
    clGetGLTextureInfo: Absent::ABSENT,
    clEnqueueAcquireGLObjects: Absent::ABSENT,
    clEnqueueReleaseGLObjects: Absent::ABSENT,
    clGetGLContextInfoKHR: Absent::ABSENT,
    clCreateEventFromGLsyncKHR: Absent::ABSENT,
    clCreateFromEGLImageKHR: Absent::ABSENT,
    clEnqueueAcquireEGLObjectsKHR: Absent::ABSENT,
    clEnqueueReleaseEGLObjectsKHR: Absent::ABSENT,
    clCreateEventFromEGLSyncKHR: Absent::ABSENT,

    // SAFETY: all bits zero is `None`. What is left is for Windows alone.
    ..unsafe { std::mem::zeroed() }
};

/// The table holds none of these, since the loader's functions of the same names would replace them.
macro_rules! export {
    ($($name:ident = $entry:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $output {
            // SAFETY: the caller's promise is the same.
            unsafe { TABLE.$entry.unwrap()($($argument),*) }
        }
    )*};
}

export! {
    clIcdGetPlatformIDsKHR =
        clGetPlatformIDs(room: cl_uint, list: *mut cl_platform_id, count: *mut cl_uint) -> cl_int;
    clGetPlatformInfo = clGetPlatformInfo(
        id: cl_platform_id, name: cl_platform_info, room: usize, to: *mut c_void, size: *mut usize
    ) -> cl_int;
    clGetExtensionFunctionAddress =
        clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void;
}
